#!/usr/bin/env bash
# This installs ctx-ls's wheel in a Windows Python under Wine. The tests need the folder in CTX_WINDOWS.
# It needs wine, micromamba, uv and binutils.
set -euo pipefail
folder=$(realpath --canonicalize-missing "${1:?usage: install.sh NEW-FOLDER}")
cd "$(dirname "$0")/../.."
mkdir "$folder" "$folder/home"

scratch() {
  env -i HOME="$folder/home" PATH="$PATH" LANG=C.UTF-8 WINEPREFIX="$folder/prefix" WINEDEBUG=-all \
    WINEDLLOVERRIDES='mscoree,mshtml,winemenubuilder.exe=' WINEPATH="Z:$folder/python/Library/bin" "$@" </dev/null
}

# Python 3.12 asks WMI for the system's version, which Wine 8 cannot answer.
micromamba create --quiet --yes --prefix "$folder/python" --platform win-64 --channel conda-forge python=3.11
packages=$folder/python/Lib/site-packages
# Packages for any system, such as pip, were put where Linux would look.
mv "$folder"/python/lib/python3.11/site-packages/pip* "$packages"
rm -r "${folder:?}/python/lib"

uv export --quiet --frozen --no-dev --no-emit-project --output-file "$folder/requirements.txt" >/dev/null
uv pip install --quiet --python-platform x86_64-pc-windows-msvc --python-version 3.11 --only-binary :all: --no-deps \
  --target "$packages" --requirements "$folder/requirements.txt"
mv "$packages/bin/ruff.exe" "$folder/python/Scripts"
# Under Wine, compiling what a hook imports can take longer than a hook may. A few sample files are not valid.
uv run --quiet --no-project --python 3.11 python -m compileall -qq -j0 "$folder/python/Lib" || true
uv build --quiet --wheel --out-dir "$folder"

scratch wine winecfg -v win10 2>"$folder/wine.log" || { cat "$folder/wine.log"; exit 1; }
# Wine 8 lacks the library from which every wheel built with Rust takes random numbers.
echo 'EXPORTS ProcessPrng = advapi32.SystemFunction036' >"$folder/random.def"
ld -m i386pep --shared --entry 0 "$folder/random.def" -o "$folder/prefix/drive_c/windows/system32/bcryptprimitives.dll"

# Only a pip that runs on Windows makes ctx.exe and the other programs.
scratch wine "$folder/python/python.exe" -m pip install --quiet --no-index --no-deps --no-compile \
  --no-warn-script-location "Z:$(echo "$folder"/*.whl)" 2>&1 | cat
scratch wineserver --wait
