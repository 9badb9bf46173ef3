// RUN: tensor-opt %s --convert-tx-to-linalg --verify-diagnostics

// expected-error @below {{cannot be converted: it holds #tx.reduce<add>}}
func.func private @annotated() attributes {user.note = [#tx.reduce<add>]}
