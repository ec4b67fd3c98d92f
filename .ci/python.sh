# Sourced from the top of the repository: puts the pinned Python tools on the PATH, installing them if need be.
tools=$(realpath -m "${CARGO_TARGET_DIR:-target}/python")
if ! cmp -s .ci/requirements.txt "$tools/requirements.txt"; then
    python3 -m venv --clear "$tools"
    "$tools/bin/pip" install --quiet --disable-pip-version-check --requirement .ci/requirements.txt
    cp .ci/requirements.txt "$tools/"
fi
export PATH="$tools/bin:$PATH"
