// RUN: tensor-opt %s --txplan-legalize-scalars | FileCheck %s

// CHECK-LABEL: @narrow
// CHECK-NOT: arith.{{extf|truncf}}
// CHECK: math.sqrt {{.*}} : f32
// CHECK-NOT: arith.{{extf|truncf}}
// CHECK: arith.bitcast {{.*}} : i16 to bf16
func.func @narrow(%x: f8E4M3FN) -> bf16 {
  %0 = math.sqrt %x : f8E4M3FN
  %1 = arith.extf %0 : f8E4M3FN to bf16
  return %1 : bf16
}

// CHECK-LABEL: @division
// CHECK: %[[SAFE:.*]] = arith.select {{.*}}, %c1_i32, %arg1
// CHECK: arith.divui %arg0, %[[SAFE]]
func.func @division(%a: i32, %b: i32) -> i32 {
  %0 = arith.divui %a, %b : i32
  return %0 : i32
}
