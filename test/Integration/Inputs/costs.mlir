!t = tensor<?xi16>
!fixed = tensor<100000xi16>

func.func @stack(%x: !t) -> tensor<?x2xi16> {
  %c0 = arith.constant 0 : index
  %n = tensor.dim %x, %c0 : !t
  %a = arith.muli %x, %x : !t
  %b = arith.addi %x, %x : !t
  %a2 = tensor.expand_shape %a [[0, 1]] output_shape [%n, 1] : !t into tensor<?x1xi16>
  %b2 = tensor.expand_shape %b [[0, 1]] output_shape [%n, 1] : !t into tensor<?x1xi16>
  %r = tx.concat axis(1) %a2, %b2 : (tensor<?x1xi16>, tensor<?x1xi16>) -> tensor<?x2xi16>
  return %r : tensor<?x2xi16>
}

func.func @square_in_loop(%x: !t {tx.in_place = 0}, %n: index) -> !t {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %r = scf.for %i = %c0 to %n step %c1 iter_args(%t = %x) -> !t {
    %square = arith.muli %t, %t : !t
    scf.yield %square : !t
  }
  return %r : !t
}

func.func @reset_in_loop(%x: !fixed {tx.in_place = 0}, %y: !fixed, %n: index, %reset: i1) -> !fixed {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %v = arith.constant dense<7> : tensor<i16>
  %r = scf.for %i = %c0 to %n step %c1 iter_args(%t = %x) -> !fixed {
    %set = tx.set_value %v into %t[%i] : tensor<i16> into !fixed
    %next = scf.if %reset -> !fixed {
      %all = tx.set_value %y into %set[:] : !fixed into !fixed
      scf.yield %all : !fixed
    } else {
      scf.yield %set : !fixed
    }
    scf.yield %next : !fixed
  }
  return %r : !fixed
}

func.func @exchange(%x: !t {tx.in_place = 0}, %i: index) -> !t {
  %v = arith.constant dense<7> : tensor<i16>
  %set = tx.set_value %v into %x[%i] : tensor<i16> into !t
  %old = tensor.extract_slice %x[%i] [1] [1] : !t to tensor<1xi16>
  %r = tx.set_value %old into %set[:1] : tensor<1xi16> into !t
  return %r : !t
}

func.func @concat_of_puts(%x: !t, %i: tensor<3xi64>) -> !t {
  %v = arith.constant dense<7> : tensor<i16>
  %a = tx.put_along_axis axis(0) reduce(add) %x, %i, %v : (!t, tensor<3xi64>, tensor<i16>) -> !t
  %b = tx.put_along_axis axis(-1) reduce(add) %x, %i, %v {unique_indices}
      : (!t, tensor<3xi64>, tensor<i16>) -> !t
  %r = tx.concat axis(0) %a, %b : (!t, !t) -> !t
  return %r : !t
}

func.func @to_host(%x: !t) -> (!t {tx.device = "cpu"}) {
  %square = arith.muli %x, %x : !t
  %r = arith.addi %square, %x : !t
  return %r : !t
}

func.func @from_host(%x: !t {tx.in_place = 0}, %y: !t {tx.device = "cpu"}, %load: i1) -> !t {
  %r = scf.if %load -> !t {
    scf.yield %y : !t
  } else {
    %v = arith.constant dense<7> : tensor<i16>
    %set = tx.set_value %v into %x[0] : tensor<i16> into !t
    scf.yield %set : !t
  }
  return %r : !t
}

func.func @put(%x: !t {tx.in_place = 0}, %i: tensor<?xi64>, %v: !t) -> !t {
  %r = tx.put_along_axis axis(0) reduce(assign) %x, %i, %v : (!t, tensor<?xi64>, !t) -> !t
  return %r : !t
}
