; examples/c/scatter.mlir, lowered for cuda-emulated at ABI version 1. Never regenerate it.
; ModuleID = 'LLVMDialectModule'
source_filename = "LLVMDialectModule"

@txString = private constant [18 x i8] c"scatter.mlir:3:10\00"
@txString_0 = private constant [97 x i8] c"scatter.mlir:4:8: error: put_along_axis: index {0} is out of range for axis 0 of extent {1} (C5)\00"
@txString_1 = private constant [85 x i8] c"scatter.mlir:4:8: error: put_along_axis: shape {0} overflows the limit of 2^62 bytes\00"
@txString_2 = private constant [99 x i8] c"scatter.mlir:4:8: error: put_along_axis: every index is out of range for axis {0} of extent 0 (C5)\00"
@txString_3 = private constant [6 x i8] c"count\00"
@txString_4 = private constant [17 x i8] c"scatter.mlir:2:1\00"
@txBytes = private constant [456 x i8] c"\00 \01\00\01\00\00\00\FF\FF\FF\FF\FF\FF\FF\FF\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\02\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00@\01\00\01\00\00\00\FF\FF\FF\FF\FF\FF\FF\FF\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\02\00\00\00\00\00\00\00\00\00\00\00\FF\FF\FF\FF\00 \01\00\01\00\00\00\FF\FF\FF\FF\FF\FF\FF\FF\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\02\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00", align 16
@txFunctions = private constant [2 x { i32, i32, ptr, ptr, i32, i32, ptr, ptr, ptr }] [{ i32, i32, ptr, ptr, i32, i32, ptr, ptr, ptr } { i32 1, i32 2, ptr @txString_3, ptr @txString_4, i32 2, i32 1, ptr @txBytes, ptr @txShapes_count, ptr @txRun_count }, { i32, i32, ptr, ptr, i32, i32, ptr, ptr, ptr } zeroinitializer]
@txModule = constant { i32, i32, ptr } { i32 1, i32 1, ptr @txFunctions }
@txString_5 = private constant [17 x i8] c"txKernel_compute\00"
@txString_6 = private constant [25 x i8] c"txKernel_scatter_combine\00"
@txEmulatedKernels = private constant [3 x { ptr, ptr, i64 }] [{ ptr, ptr, i64 } { ptr @txString_5, ptr @txKernel_compute, i64 8 }, { ptr, ptr, i64 } { ptr @txString_6, ptr @txKernel_scatter_combine, i64 72 }, { ptr, ptr, i64 } zeroinitializer]
@txBlob = private constant { i64, i64, ptr } { i64 -3654918477035762251, i64 4971, ptr @txEmulatedKernels }

define internal i32 @txShapes_count(ptr %0, ptr %1, ptr %2) {
  %4 = alloca [1 x i64], align 8
  %5 = getelementptr i64, ptr %1, i32 3
  %6 = load ptr, ptr %5, align 8
  %7 = load i64, ptr %6, align 8
  %8 = getelementptr i64, ptr %1, i32 9
  %9 = load ptr, ptr %8, align 8
  %10 = load i64, ptr %9, align 8
  %11 = icmp ne i64 %7, 0
  %12 = icmp eq i64 %10, 0
  %13 = or i1 %11, %12
  br i1 %13, label %16, label %14

14:                                               ; preds = %3
  store i64 0, ptr %4, align 8
  %15 = call i32 @txFail(ptr %0, ptr @txString_2, ptr %4, i64 1)
  ret i32 %15

16:                                               ; preds = %3
  %17 = call i64 @llvm.smax.i64(i64 %10, i64 1)
  %18 = icmp slt i64 %17, 4611686018427387904
  br i1 %18, label %21, label %19

19:                                               ; preds = %16
  store i64 %10, ptr %4, align 8
  %20 = call i32 @txFail(ptr %0, ptr @txString_1, ptr %4, i64 1)
  ret i32 %20

21:                                               ; preds = %16
  store i64 %7, ptr %2, align 8
  ret i32 0
}

define internal i32 @txRun_count(ptr %0, ptr %1, ptr %2) {
  %4 = alloca [9 x i64], align 8
  %5 = alloca [1 x i64], align 8
  %6 = getelementptr i64, ptr %1, i32 3
  %7 = load ptr, ptr %6, align 8
  %8 = load i64, ptr %7, align 8
  %9 = load i64, ptr %1, align 8
  %10 = getelementptr i64, ptr %1, i32 9
  %11 = load ptr, ptr %10, align 8
  %12 = load i64, ptr %11, align 8
  %13 = getelementptr i64, ptr %1, i32 6
  %14 = load i64, ptr %13, align 8
  %15 = call i32 @txScratchAllocate(ptr %0, i64 1, i64 1, i64 4, ptr @txString, ptr %5)
  %16 = icmp eq i32 %15, 0
  br i1 %16, label %18, label %17

17:                                               ; preds = %3
  ret i32 %15

18:                                               ; preds = %3
  %19 = load i64, ptr %5, align 8
  store i64 %19, ptr %4, align 8
  %20 = call i32 @txLaunchKernel(ptr %0, ptr @txBlob, ptr @txString_5, i64 1, i64 256, ptr %4)
  %21 = icmp eq i32 %20, 0
  br i1 %21, label %23, label %22

22:                                               ; preds = %18
  ret i32 %20

23:                                               ; preds = %18
  %24 = icmp eq i64 %12, 1
  %25 = select i1 %24, i64 0, i64 1
  %26 = mul i64 %25, 8
  %27 = icmp sgt i64 %12, 0
  br i1 %27, label %28, label %49

28:                                               ; preds = %23
  %29 = call i32 @txKernelStatus(ptr %0, i64 1, ptr %4)
  %30 = icmp eq i32 %29, 0
  br i1 %30, label %32, label %31

31:                                               ; preds = %28
  ret i32 %29

32:                                               ; preds = %28
  %33 = load i64, ptr %4, align 8
  %34 = add i64 %12, 511
  %35 = udiv i64 %34, 512
  %36 = call i64 @llvm.smin.i64(i64 %35, i64 2147483647)
  store i64 %9, ptr %4, align 8
  %37 = getelementptr i64, ptr %4, i32 1
  store i64 %14, ptr %37, align 8
  %38 = getelementptr i64, ptr %4, i32 2
  store i64 %19, ptr %38, align 8
  %39 = getelementptr i64, ptr %4, i32 3
  store i64 %12, ptr %39, align 8
  %40 = getelementptr i64, ptr %4, i32 4
  store i64 %26, ptr %40, align 8
  %41 = getelementptr i64, ptr %4, i32 5
  store i64 %33, ptr %41, align 8
  %42 = getelementptr i64, ptr %4, i32 6
  store i64 ptrtoint (ptr @txString_0 to i64), ptr %42, align 8
  %43 = getelementptr i64, ptr %4, i32 7
  store i64 %8, ptr %43, align 8
  %44 = getelementptr i64, ptr %4, i32 8
  store i64 %36, ptr %44, align 8
  %45 = call i32 @txLaunchKernel(ptr %0, ptr @txBlob, ptr @txString_6, i64 %36, i64 256, ptr %4)
  %46 = icmp eq i32 %45, 0
  br i1 %46, label %48, label %47

47:                                               ; preds = %32
  ret i32 %45

48:                                               ; preds = %32
  br label %49

49:                                               ; preds = %48, %23
  %50 = inttoptr i64 %19 to ptr
  %51 = call i32 @txScratchRelease(ptr %0, ptr %50)
  ret i32 0
}

declare i32 @txScratchAllocate(ptr, i64, i64, i64, ptr, ptr)

declare i32 @txScratchRelease(ptr, ptr)

declare i32 @txKernelStatus(ptr, i64, ptr)

declare i32 @txFail(ptr, ptr, ptr, i64)

declare i32 @txEmulatorRegister(i32)

declare ptr @txEmulatorAccess(i64, i64, i64)

define internal void @txKernel_compute(ptr %0) {
  %2 = call i32 @txEmulatorRegister(i32 1)
  %3 = sext i32 %2 to i64
  %4 = call i32 @txEmulatorRegister(i32 0)
  %5 = sext i32 %4 to i64
  %6 = load i64, ptr %0, align 8
  %7 = mul i64 %3, 256
  %8 = add i64 %7, %5
  %9 = urem i64 %6, 16
  br label %10

10:                                               ; preds = %13, %1
  %11 = phi i64 [ %17, %13 ], [ %8, %1 ]
  %12 = icmp slt i64 %11, 1
  br i1 %12, label %13, label %18

13:                                               ; preds = %10
  %14 = inttoptr i64 %6 to ptr addrspace(1)
  %15 = ptrtoint ptr addrspace(1) %14 to i64
  %16 = call ptr @txEmulatorAccess(i64 %15, i64 4, i64 4)
  store i32 1, ptr %16, align 4
  %17 = add i64 %11, 256
  br label %10

18:                                               ; preds = %10
  ret void
}

define internal void @txKernel_scatter_combine(ptr %0) {
  %2 = call i32 @txEmulatorRegister(i32 1)
  %3 = sext i32 %2 to i64
  %4 = call i32 @txEmulatorRegister(i32 0)
  %5 = sext i32 %4 to i64
  %6 = load i64, ptr %0, align 8
  %7 = getelementptr i64, ptr %0, i32 1
  %8 = load i64, ptr %7, align 8
  %9 = getelementptr i64, ptr %0, i32 2
  %10 = load i64, ptr %9, align 8
  %11 = getelementptr i64, ptr %0, i32 3
  %12 = load i64, ptr %11, align 8
  %13 = getelementptr i64, ptr %0, i32 4
  %14 = load i64, ptr %13, align 8
  %15 = getelementptr i64, ptr %0, i32 5
  %16 = load i64, ptr %15, align 8
  %17 = getelementptr i64, ptr %0, i32 6
  %18 = load i64, ptr %17, align 8
  %19 = getelementptr i64, ptr %0, i32 7
  %20 = load i64, ptr %19, align 8
  %21 = getelementptr i64, ptr %0, i32 8
  %22 = load i64, ptr %21, align 8
  %23 = mul i64 %3, 256
  %24 = add i64 %23, %5
  %25 = mul i64 %22, 256
  br label %26

26:                                               ; preds = %68, %1
  %27 = phi i64 [ %69, %68 ], [ %24, %1 ]
  %28 = icmp slt i64 %27, %12
  br i1 %28, label %29, label %70

29:                                               ; preds = %26
  %30 = mul i64 %27, %14
  %31 = inttoptr i64 %8 to ptr addrspace(1)
  %32 = getelementptr i8, ptr addrspace(1) %31, i64 %30
  %33 = ptrtoint ptr addrspace(1) %32 to i64
  %34 = call ptr @txEmulatorAccess(i64 %33, i64 8, i64 8)
  %35 = load i64, ptr %34, align 8
  %36 = icmp slt i64 %35, 0
  %37 = add i64 %35, %20
  %38 = select i1 %36, i64 %37, i64 %35
  %39 = icmp sge i64 %38, 0
  %40 = icmp slt i64 %38, %20
  %41 = and i1 %39, %40
  br i1 %41, label %42, label %53

42:                                               ; preds = %29
  %43 = mul i64 %38, 4
  %44 = inttoptr i64 %10 to ptr addrspace(1)
  %45 = ptrtoint ptr addrspace(1) %44 to i64
  %46 = call ptr @txEmulatorAccess(i64 %45, i64 4, i64 4)
  %47 = load i32, ptr %46, align 4
  %48 = inttoptr i64 %6 to ptr addrspace(1)
  %49 = getelementptr i8, ptr addrspace(1) %48, i64 %43
  %50 = ptrtoint ptr addrspace(1) %49 to i64
  %51 = call ptr @txEmulatorAccess(i64 %50, i64 4, i64 4)
  %52 = atomicrmw add ptr %51, i32 %47 monotonic, align 4
  br label %68

53:                                               ; preds = %29
  %54 = inttoptr i64 %16 to ptr addrspace(1)
  %55 = ptrtoint ptr addrspace(1) %54 to i64
  %56 = call ptr @txEmulatorAccess(i64 %55, i64 8, i64 8)
  %57 = cmpxchg ptr %56, i64 0, i64 %18 monotonic monotonic, align 8
  %58 = extractvalue { i64, i1 } %57, 0
  %59 = icmp eq i64 %58, 0
  br i1 %59, label %60, label %67

60:                                               ; preds = %53
  %61 = getelementptr i64, ptr addrspace(1) %54, i32 1
  %62 = ptrtoint ptr addrspace(1) %61 to i64
  %63 = call ptr @txEmulatorAccess(i64 %62, i64 8, i64 8)
  store i64 %35, ptr %63, align 8
  %64 = getelementptr i64, ptr addrspace(1) %54, i32 2
  %65 = ptrtoint ptr addrspace(1) %64 to i64
  %66 = call ptr @txEmulatorAccess(i64 %65, i64 8, i64 8)
  store i64 %20, ptr %66, align 8
  br label %67

67:                                               ; preds = %60, %53
  br label %68

68:                                               ; preds = %42, %67
  %69 = add i64 %27, %25
  br label %26

70:                                               ; preds = %26
  ret void
}

declare i32 @txLaunchKernel(ptr, ptr, ptr, i64, i64, ptr)

; Function Attrs: nocallback nocreateundeforpoison nofree nosync nounwind speculatable willreturn memory(none)
declare i64 @llvm.smax.i64(i64, i64) #0

; Function Attrs: nocallback nocreateundeforpoison nofree nosync nounwind speculatable willreturn memory(none)
declare i64 @llvm.smin.i64(i64, i64) #0

attributes #0 = { nocallback nocreateundeforpoison nofree nosync nounwind speculatable willreturn memory(none) }

!llvm.module.flags = !{!0}

!0 = !{i32 2, !"Debug Info Version", i32 3}
