//! The granum and granum-bench commands.
