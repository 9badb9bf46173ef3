"builtin.module"() ({
  "func.func"() <{arg_attrs = [{tx.in_place = 0 : i64}, {}], function_type = (tensor<?xi32>, index) -> tensor<?xi32>, sym_name = "update"}> ({
  ^bb0(%arg0: tensor<?xi32>, %arg1: index):
    %0 = "arith.constant"() <{value = dense<7> : tensor<i32>}> : () -> tensor<i32>
    %1 = "tx.set_value"(%0, %arg0, %arg1) <{subscript = #tx.subscript<[newaxis, ?::-2]>}> : (tensor<i32>, tensor<?xi32>, index) -> tensor<?xi32>
    "func.return"(%1) : (tensor<?xi32>) -> ()
  }) : () -> ()
}) : () -> ()

