# Puts handoff in ~/.local/bin (or HANDOFF_BIN_DIR) and runs `handoff install` with the options given.
# It uses the binary that lies beside it, as in a release archive, or else builds one with cargo.
# Where the execution policy blocks scripts, as it does by default on Windows, run install.cmd.
$ErrorActionPreference = 'Stop'

$name = if ($env:OS -eq 'Windows_NT') { 'handoff.exe' } else { 'handoff' }
$bin = if ($env:HANDOFF_BIN_DIR) { $env:HANDOFF_BIN_DIR } else { Join-Path (Join-Path $HOME '.local') 'bin' }
$installed = Join-Path $bin $name
$binary = Join-Path $PSScriptRoot $name

if (-not (Test-Path -LiteralPath $binary -PathType Leaf)) {
    if (-not (Get-Command cargo -ErrorAction SilentlyContinue)) {
        [Console]::Error.WriteLine('install.ps1: cargo was not found. Install Rust with rustup, or use a release archive, which has the binary.')
        exit 2
    }
    $target = if ($env:CARGO_TARGET_DIR) { $env:CARGO_TARGET_DIR } else { Join-Path $PSScriptRoot 'target' }
    cargo build --release --locked --manifest-path (Join-Path $PSScriptRoot 'Cargo.toml') --target-dir $target
    if ($LASTEXITCODE -ne 0) { exit $LASTEXITCODE }
    $binary = Join-Path (Join-Path $target 'release') $name
}

$starts = try { & $binary --version | Out-Null; $LASTEXITCODE -eq 0 } catch { $false }
if (-not $starts) {
    [Console]::Error.WriteLine("install.ps1: $binary does not start here, so nothing was changed. Use the archive for this system, or install from a checkout.")
    exit 2
}

if ($args | Where-Object { $_ -in '--dry-run', '--help', '-h' }) {
    [Console]::Error.WriteLine("A real run would first copy the binary to $bin.")
    & $binary install --as-if-at $installed @args
    exit $LASTEXITCODE
}

# Windows lets a running program be renamed, and not replaced.
New-Item -ItemType Directory -Force -Path $bin | Out-Null
Copy-Item -LiteralPath $binary -Destination "$installed.new" -Force
if (Test-Path -LiteralPath $installed) { Move-Item -LiteralPath $installed -Destination "$installed.old" -Force }
Move-Item -LiteralPath "$installed.new" -Destination $installed
Remove-Item -LiteralPath "$installed.old" -ErrorAction SilentlyContinue
& $installed install @args
exit $LASTEXITCODE
