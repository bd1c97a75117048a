//! How a call is judged. These are one program, which `npm run test:mutants` starts once for each mutant.
#![cfg(test)]

#[path = "../support/random.rs"]
mod random;
mod world;

mod answers;
mod approvals;
mod budgets;
mod clauses;
mod conversations;
mod echoes;
mod numbers;
mod pointers;
mod refused;
mod repeats;
mod rolling;
mod stored;
mod values;
mod windows;
mod words;
