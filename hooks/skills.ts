// What makes the skills cheap and free of prompts. They work without it, in more tool calls.
import type { EngineInterface, On } from 'claude-code'
import { noteSkill } from './carried'

const BINARY = 'handoff'
const SKILL = /^(?:handoff:)?((?:compact-)?handoff(?:plan)?)$/
const ARGUMENT = /^ARGUMENTS: (\w+)/m
const SHELLS = ['Bash', 'PowerShell']
// Only a quoted here-document, whose text the shell would leave as it is.
const SAVE = /^\s*(handoff save(?: [^\n<>;|&#$`]*)?) <<'(\w+)'\r?\n([\s\S]*?)\n\2\s*$/

async function run($: EngineInterface, args: string[], stdin = ''): Promise<string | undefined> {
  const env = { CLAUDE_CODE_SESSION_ID: await $.session.id() }
  const { exitCode, stdout } = await $.process.run([BINARY, ...args], { env, stdin })
  return exitCode === 0 ? stdout : undefined
}

// The commands that a skill starts with.
function firstCommands(skill: string, argument: string): string[][] {
  if (skill.endsWith('plan')) return [['draft'], ['draft', '--plan']]
  if (skill === 'compact-handoff') return argument === 'cancel' ? [] : [['draft']]
  return ['resume', 'read'].includes(argument) ? [] : [['status'], ['draft']]
}

export function registerSkills(on: On): void {
  // The SessionStart hook can extend PATH for Bash only. Last, so that no other program is found differently.
  on('session.start', async ($, e, next) => {
    const folder = BINARY.slice(0, Math.max(BINARY.lastIndexOf('/'), 0))
    const separator = folder.startsWith('/') ? ':' : ';'
    const path = await $.env.get('PATH')
    if (folder && path && !path.split(separator).includes(folder)) await $.env.set('PATH', path + separator + folder)
    return next(e)
  })

  // A skill's own inline commands would do this too, but one that the settings ask about aborts the skill.
  on('skill.prompt', async ($, e, next) => {
    let { text } = await next(e)
    noteSkill(e.skill, text)
    const skill = SKILL.exec(e.skill)?.[1]
    // Someone else's skill may have the same name.
    if (!skill || !text.includes('`handoff draft`')) return { text }
    for (const args of firstCommands(skill, ARGUMENT.exec(text)?.[1] ?? '')) {
      const output = await run($, args)
      if (output) text += `\n\n## Output of \`handoff ${args.join(' ')}\`, when the skill was invoked\n\n${output}`
    }
    if (text.includes('## Output of `handoff draft`')) {
      text += "\nIn this session `handoff save <<'HANDOFF_END'` takes any draft, in any shell: you need no file.\n"
    }
    return { text }
  })

  // The host asks about a command that is long or holds odd characters, and PowerShell has no here-documents.
  // So the draft goes through a file, and the host's permission rules judge the short command that is left.
  on('tool.call', async ($, e, next) => {
    if (!SHELLS.includes(e.tool) || !('command' in e) || typeof e.command !== 'string') return next(e)
    const [, command, end, draft] = SAVE.exec(e.command) ?? []
    if (!command || !end || !draft || draft.split('\n').includes(end)) return next(e)
    const file = (await run($, ['stage'], `${draft}\n`))?.trim()
    if (!file) return next(e)
    try {
      return await next(file.includes("'") ? e : { ...e, command: `${command.replace(/ -$/, '')} '${file}'` })
    } finally {
      await run($, ['stage', '--remove', file]).catch(() => undefined)
    }
  })
}
