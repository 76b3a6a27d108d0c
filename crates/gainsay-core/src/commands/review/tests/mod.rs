//! The rules of a review, from a scripted model's answers to the verdict.

mod differences;
mod examination;
mod severity;
mod shop;
mod world;
