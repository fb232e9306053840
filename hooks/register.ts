// The swap: replaces the conversation with a briefing, with no summariser call.
// Every decision is the binary's (src/ops/swap.rs). This reports to it and carries out its answer.
import type { EngineInterface, Register } from 'claude-code'
import { registerSkills } from './skills'

const BINARY = 'handoff'
const MARK = 'handoff-swap'

interface Answer {
  toast?: string
  save?: boolean
  replace?: boolean
  prompt?: string | null
  text?: string | null
}

async function ask($: EngineInterface, step: string[]): Promise<Answer> {
  const argv = [BINARY, 'swap', ...step, '--session', await $.session.id()]
  const { exitCode, stdout } = await $.process.run(argv, { timeoutMs: 30_000 })
  return exitCode === 0 ? (JSON.parse(stdout) as Answer) : {}
}

async function report($: EngineInterface, aborted: boolean): Promise<Answer> {
  const { context } = await $.session.usage({ breakdown: 'summary' })
  const sizes = Object.entries({ tokens: context.tokens, threshold: context.breakdown?.autoCompactThreshold })
  const flags = sizes.flatMap(([name, size]) => (size ? [`--${name}=${String(Math.round(size))}`] : []))
  return ask($, ['turn', ...flags, ...(aborted ? ['--aborted'] : [])])
}

async function act($: EngineInterface, answer: Answer): Promise<void> {
  if (answer.toast) $.ui.toast(answer.toast)
  if (answer.save) await $.command.run({ command: 'compact-handoff', args: 'auto' })
  if (!answer.replace) return
  // The command, because $.session.compact() is refused in a headless session.
  await $.command.run({ command: 'compact', args: MARK })
  const { prompt } = await ask($, ['prompt'])
  if (prompt) await $.prompt.submit({ text: prompt })
}

export const register: Register = on => {
  registerSkills(on)

  on('turn.complete', async ($, e, next) => {
    const result = await next(e)
    if (e.agentId) return result
    const answer = await report($, e.reason !== 'answer').catch(() => ({}))
    // Not awaited: commands wait until this turn is over.
    act($, answer).catch(() => undefined)
    return result
  })

  on('session.compact', async ($, e, next) => {
    if (e.agentId || e.instructions !== MARK) return next(e)
    const { text } = await ask($, ['text']).catch((): Answer => ({}))
    if (!text) return { skip: 'handoff: there is no fresh save to swap in, so the conversation stays as it is' }
    return { messages: [{ role: 'user', text, toolUses: [] }] }
  })
}
