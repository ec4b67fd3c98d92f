- name: Link statically on Linux
  if: runner.os == 'Linux'
  run: echo "RUSTFLAGS=$(.ci/static-flags)" >> "$GITHUB_ENV"
