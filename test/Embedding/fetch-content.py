# REQUIRES: slow, git
# RUN: %python %s %t
"""The example compiler builds TensorX from a local git URL, in a path with spaces."""

from embedding import (
    MLIR_DIR,
    PROGRAM,
    RESULT,
    copy_sources,
    enter_scratch,
    run,
    snippets,
    write_parent,
)

enter_scratch()
source = copy_sources("tensorx source")
git = ["git", "-C", source, "-c", "user.name=Test", "-c", "user.email=test@example.com"]
run(*git, "init", "--initial-branch=main")
run(*git, "add", ".")
run(*git, "commit", "--no-gpg-sign", "--message=Copy the sources")

_, snippet = snippets("cmake.md", "A subproject")
write_parent("parent", snippet)
out = "parent build"
run("cmake", "-S", "parent", "-B", out, f"-DTENSORX_SOURCE={source}", f"-DMLIR_DIR={MLIR_DIR}")
run("cmake", "--build", out, "--target", "my-compiler")
assert run(f"{out}/my-compiler", PROGRAM) == RESULT
