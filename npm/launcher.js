#!/usr/bin/env node
// Runs the native binary, which lies in the optional package that npm picked for this platform.
// Hooks do not come this way: `handoff install` registers a copy of the binary itself.

import { spawnSync } from 'node:child_process'
import { createRequire } from 'node:module'
import path from 'node:path'
import process from 'node:process'

const require = createRequire(import.meta.url)
const launcher = require('./package.json')

// A shell's code for a missing program. To a host, 2 would mean that a hook blocks the user's prompt.
const CANNOT_RUN = 127

function fail(message) {
  process.stderr.write(`handoff: ${message}\n`)
  process.exit(CANNOT_RUN)
}

function findBinary() {
  const platform = `${process.platform}-${process.arch}`
  const name = `${launcher.name}-${platform}`
  if (!(name in launcher.optionalDependencies)) {
    fail(`there is no ready binary for ${platform}; build one from source, with cargo`)
  }
  let manifest
  try {
    manifest = require.resolve(`${name}/package.json`)
  } catch {
    fail(`the package ${name}, which holds the binary, is missing; install it too, and do not omit optional dependencies`)
  }
  const { version } = require(manifest)
  if (version !== launcher.version) {
    fail(`${name} is at ${version} and ${launcher.name} at ${launcher.version}; install both at one version`)
  }
  return path.join(path.dirname(manifest), 'bin', process.platform === 'win32' ? 'handoff.exe' : 'handoff')
}

const binary = findBinary()
const { error, signal, status } = spawnSync(binary, process.argv.slice(2), { stdio: 'inherit' })
if (error) {
  fail(`cannot run ${binary} (${error.code}); install the packages again`)
}
// The code stands if Node ignores the signal, as it does SIGPIPE.
process.exitCode = status ?? 1
if (signal) {
  process.kill(process.pid, signal)
}
