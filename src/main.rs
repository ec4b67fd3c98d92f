fn main() -> std::process::ExitCode {
    afterwit::main()
}
