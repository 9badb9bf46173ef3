"builtin.module"() ({
  "func.func"() <{arg_attrs = [{tx.in_place = 0 : i64}, {}], function_type = (tensor<?xi32>, tensor<?xi64>) -> tensor<?xi32>, sym_name = "count"}> ({
  ^bb0(%arg0: tensor<?xi32>, %arg1: tensor<?xi64>):
    %0 = "arith.constant"() <{value = dense<1> : tensor<i32>}> : () -> tensor<i32>
    %1 = "tx.put_along_axis"(%arg0, %arg1, %0) <{axis = 0 : i64, broadcast = true, include_self = true, reduce = #tx.reduce<add>}> : (tensor<?xi32>, tensor<?xi64>, tensor<i32>) -> tensor<?xi32>
    "func.return"(%1) : (tensor<?xi32>) -> ()
  }) : () -> ()
}) : () -> ()

