// Does what a plain hook cannot: passes its cap unseen, and replaces the conversation with no summariser call.
// Every decision is the binary's (src/ops/swap.rs). This reports to it and carries out its answer.
import type { EngineInterface, Register, SessionMessage } from 'claude-code'
import { registerSkills } from './skills'

const BINARY = 'handoff'
const MARK = 'handoff-swap'
// A last exchange longer than this may be what filled the context, and only a summary can shrink it.
const EXCHANGE_CHARS = 100_000

interface Answer {
  toast?: string
  save?: boolean
  replace?: boolean
  prompt?: string | null
  /** A briefing. */
  text?: string | null
  /** What the user sees in place of `text`. */
  line?: string
  /** How the shorter briefing starts that `text` is to replace. */
  replaces?: string
  instant?: boolean
}

/** Any fault is the empty answer, on which the host goes on as it would without us. */
async function ask($: EngineInterface, step: string[], session?: string): Promise<Answer> {
  try {
    const argv = [BINARY, 'swap', ...step, '--session', session ?? (await $.session.id())]
    const { exitCode, stdout } = await $.process.run(argv, { timeoutMs: 30_000 })
    return exitCode === 0 ? { ...(JSON.parse(stdout) as Answer) } : {}
  } catch {
    return {}
  }
}

async function report($: EngineInterface, aborted: boolean): Promise<Answer> {
  const { context, rateLimits } = await $.session.usage({ breakdown: 'summary' })
  const quota = rateLimits.toSorted((a, b) => b.percentUsed - a.percentUsed)[0]
  const sizes = Object.entries({ tokens: context.tokens, threshold: context.breakdown?.autoCompactThreshold })
  const flags = sizes.flatMap(([name, size]) => (size ? [`--${name}=${String(Math.round(size))}`] : []))
  if (quota) flags.push(`--quota=${String(Math.floor(quota.percentUsed))}`)
  if (quota?.resetsAt) flags.push(`--quota-resets=${quota.resetsAt}`)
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

/** What the model has yet to respond to: the last tool calls with their results, or a new prompt. */
function lastExchange(messages: readonly SessionMessage[]): readonly SessionMessage[] {
  let start = messages.findLastIndex(message => message.role === 'assistant')
  if (!messages[start]?.toolUses.length) return messages.slice(start + 1)
  // One response can be several messages, and no result may be kept without its call.
  while (start > 0 && (messages[start - 1]?.role === 'assistant' || hasOrphan(messages.slice(start)))) start -= 1
  return messages.slice(start)
}

function hasOrphan(messages: readonly SessionMessage[]): boolean {
  const calls = new Set(messages.flatMap(message => message.toolUses.map(call => call.tool_use_id)))
  return messages.some(message => message.toolResults?.some(result => !calls.has(result.tool_use_id)))
}

function size(messages: readonly SessionMessage[]): number {
  const texts = messages.flatMap(message => [message.text, ...(message.toolResults ?? []).map(result => result.text)])
  return texts.join('').length
}

export const register: Register = on => {
  registerSkills(on)

  // The host prints a compaction's messages, but not what SessionStart adds. So a briefing waits here for the
  // SessionStart that follows, once this host has shown that it reports one.
  let hearsStarts = false
  let waiting: string | undefined

  function replacement(text: string, line: string | undefined): SessionMessage {
    if (!hearsStarts || !line) return { role: 'user', text, toolUses: [] }
    waiting = text
    return { role: 'user', text: line, toolUses: [] }
  }

  on('classic.SessionStart', async ($, e, next) => {
    if (e.agent_id) return next(e)
    hearsStarts = true
    const held = e.source === 'compact' && waiting ? [waiting] : []
    waiting = undefined
    await ask($, ['open'], e.session_id)
    const result = await next(e)
    const { text, replaces } = await ask($, ['take'], e.session_id)
    const given = result.additionalContext ?? []
    const whole = given.map(context => (text && replaces && context.startsWith(replaces) ? text : context))
    return text || held.length ? { ...result, additionalContext: [...whole, ...held] } : result
  })

  on('turn.complete', async ($, e, next) => {
    const result = await next(e)
    if (e.agentId) return result
    const answer = await report($, e.reason !== 'answer').catch(() => ({}))
    // Not awaited: commands wait until this turn is over.
    act($, answer).catch(() => undefined)
    return result
  })

  on('session.compact', async ($, e, next) => {
    if (e.agentId) return next(e)
    waiting = undefined
    if (e.instructions === MARK) {
      const { text, line } = await ask($, ['text'])
      if (!text) return { skip: 'handoff: there is no fresh save to swap in, so the conversation stays as it is' }
      return { messages: [replacement(text, line)] }
    }
    if (e.instructions?.trim()) return next(e)
    if (e.trigger === 'precompute') {
      const { instant } = await ask($, ['mode'])
      return instant ? { skip: 'handoff: compaction is instant, so no summary is prepared' } : next(e)
    }
    const kept = lastExchange(e.messages)
    if (size(kept) > EXCHANGE_CHARS) return next(e)
    const { text, line } = await ask($, ['instant'])
    return text ? { messages: [replacement(text, line), ...kept] } : next(e)
  })
}
