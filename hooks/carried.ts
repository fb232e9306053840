// What the host's own compaction puts back into the context, and so what a replacement must put back too: the text
// of skills, a subfolder's CLAUDE.md, plan mode, the plan, the environment and the tools that were loaded.
import type { ApiContentBlock, ApiMessage, On, SessionMessage } from 'claude-code'

const HEADING = '# Instructions from before the compaction'
const OURS = /(?:^|[\s/\\:])(?:compact-)?handoff(?:plan)?$/
const MEMORY = /^Contents of (.*\.md):$/
const SKILL_CHARS = 20_000
// How these show in a conversation that began before this process did.
const TRACES =
  /Base directory for this skill: .*|(?<=<command-message>).*(?=<\/command-message>\n<command-name>)|Contents of .*\.md:$|Plan mode is active|The plan file .* holds:$/gm

interface Carried {
  /** Each text by what it is, oldest first. */
  texts: Map<string, string>
  /** The skills that were expanded last. A subagent's never joins the main conversation. */
  expanded: { name: string; text: string }[]
  planFile?: string
  /** The conversation may hold texts that were not seen to join it. */
  hasGap: boolean
  /** The turns that the user had dropped by the last replacement. */
  dropped?: string
}

let carried: Carried = { texts: new Map(), expanded: [], hasGap: false }

export function startAnew(hasGap: boolean): void {
  carried = { texts: new Map(), expanded: [], hasGap }
}

/** The host's own compaction has put back all that there was, where it could be seen. */
export function closeGap(): void {
  carried.hasGap = false
}

export function noteSkill(name: string, text: string): void {
  carried.expanded = [{ name, text: text.trim() }, ...carried.expanded.slice(0, 9)]
}

/** A skill's text has the arguments of its turn, which is not known here. So all go when the user drops more turns. */
export function noteDropped(turns: string | undefined): void {
  if (turns === carried.dropped) return
  carried.dropped = turns
  for (const key of carried.texts.keys()) if (key.startsWith('skill ') || key === 'invoked_skills') carried.texts.delete(key)
}

/** Reads each subfolder's CLAUDE.md again, as it may have been edited. `read` gives nothing for one that is gone. */
export async function refresh(read: (path: string) => Promise<string>): Promise<void> {
  for (const key of carried.texts.keys()) {
    const path = MEMORY.exec(key)?.[1]
    if (!path) continue
    const text = (await read(path)).trim()
    if (text) carried.texts.set(key, `${key}\n\n${text}`)
    else carried.texts.delete(key)
  }
}

export function planFile(): string | undefined {
  return carried.planFile
}

function textOf(blocks: readonly ApiContentBlock[]): string {
  const texts = blocks.map(block => block.text ?? block.content)
  return texts.filter(text => typeof text === 'string').join('\n')
}

function noteRow(kind: string | undefined, wrapped: string): void {
  const { texts, expanded } = carried
  const text = wrapped.replace(/^<system-reminder>\n|\n<\/system-reminder>\s*$/g, '').trim()
  const skill = kind ? undefined : expanded.find(candidate => candidate.text && text.includes(candidate.text))
  if (skill) {
    const rest = text.length > SKILL_CHARS ? "\n[The rest is in the skill's file.]" : ''
    const frame = `The skill ${skill.name} was invoked earlier. If its work is unfinished, keep to it; do not start it again.`
    texts.set(`skill ${skill.name}`, `${frame}\n${text.slice(0, SKILL_CHARS)}${rest}`)
  } else if (kind === 'invoked_skills') {
    for (const key of texts.keys()) if (key.startsWith('skill ')) texts.delete(key)
    texts.set(kind, text)
  } else if (kind === 'nested_memory') {
    texts.set(text.split('\n', 1).join(), text)
  } else if (kind === 'plan_mode_exit') {
    texts.delete('plan_mode')
  } else if (kind === 'plan_mode') {
    // Most reminders of it are short, and refer to the long one.
    if (text.length > (texts.get(kind)?.length ?? 0) / 2) texts.set(kind, text)
  } else if (kind === 'environment') {
    texts.set(kind, text)
  }
}

export function registerCarried(on: On): void {
  on('session.append', async (_, e, next) => {
    const result = await next(e)
    const { type, name, isMeta, content } = e.message
    if (!e.agentId && (type === 'attachment' || isMeta)) noteRow(name, textOf(content))
    return result
  })

  on('prompt.attachment', { type: ['plan_mode', 'plan_mode_exit'] }, (_, e, next) => {
    if (!e.agentId && e.detail) carried.planFile = e.detail.planFilePath
    return next(e)
  })
}

/** Whether the conversation holds a text that could not be put back. */
export function wouldLose(conversation: readonly ApiMessage[]): boolean {
  if (!carried.hasGap) return false
  const known = [...carried.texts.values()].join('\n')
  const traces = conversation.flatMap(message => textOf(message.content).match(TRACES) ?? [])
  return traces.some(trace => !OURS.test(trace) && !known.includes(trace))
}

/** The text to put back. A swap ends our own skill's work, and after `/compact` the host repeats its reminders. */
export function restored(occasion: 'swap' | 'manual' | 'auto', plan: string): string {
  const { texts, planFile } = carried
  if (occasion === 'swap') for (const key of texts.keys()) if (OURS.test(key)) texts.delete(key)
  const repeated = occasion === 'manual' ? ['plan_mode', 'environment'] : []
  const parts = [...texts].filter(([key]) => !repeated.includes(key)).map(([, text]) => text)
  if (planFile && plan) parts.push(`The plan file ${planFile} holds:\n${plan}`)
  return parts.length ? [HEADING, ...parts].join('\n\n') : ''
}

/** The calls that loaded tools, with their results. A tool stays loaded as long as those are in the conversation. */
export function toolLoads(messages: readonly SessionMessage[]): readonly SessionMessage[] {
  const loads = messages.filter(message => message.toolUses.some(call => call.tool === 'ToolSearch'))
  const calls = new Set(loads.flatMap(message => message.toolUses.map(call => call.tool_use_id)))
  return messages.filter(message => loads.includes(message) || message.toolResults?.some(result => calls.has(result.tool_use_id)))
}
