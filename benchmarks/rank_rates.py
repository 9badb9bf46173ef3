"""How often matrix_rank is right on exactly rank-deficient f32 matrices, beside PyTorch."""

import argparse

import tensorx
import torch

SHAPES = [(2, 2), (3, 3), (4, 4), (6, 3), (8, 8), (9, 9), (12, 10), (16, 16), (32, 32), (70, 64)]


def draw(count: int, rows: int, columns: int, rank: int) -> torch.Tensor:
    """Products of small integers, which f32 holds exactly, and whose rank f64 confirms."""
    left, right = (torch.randint(-9, 10, (count, side, rank)).double() for side in (rows, columns))
    values = torch.linalg.svdvals(product := left @ right.mT)
    return product[values[:, rank - 1] > 1e-9 * values[:, 0]].float()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--target", choices=["cpu", "cuda"], default="cpu")
    parser.add_argument("--count", type=int, default=3000, help="for each shape and rank")
    flags = parser.parse_args()
    torch.manual_seed(1)
    total, ours, theirs = 0, 0, 0
    for rows, columns in SHAPES:
        for rank in sorted({1, columns // 2, columns - 1}):
            matrices = draw(flags.count, rows, columns, rank).to(flags.target)
            total += len(matrices)
            ours += int((tensorx.matrix_rank(matrices) == rank).sum())
            theirs += int((torch.linalg.matrix_rank(matrices) == rank).sum())
    print(f"Of {total:,} matrices, TensorX gets {ours:,} right, and PyTorch {theirs:,}.")


if __name__ == "__main__":
    main()
