//! The `convspec` command.

/// Reports free on one thread what others have read, which costs glibc's allocator a fifth of their time.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    convspec::cli::main()
}
