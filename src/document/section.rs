//! The sections of a handoff: names, caps, row shapes and the synonyms that people type.

use crate::text::words;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Section {
    First,
    Rules,
    State,
    Progress,
    Next,
    Decided,
    Proposed,
    Rejected,
    DeadEnds,
    Findings,
    Evidence,
    Open,
    Unverified,
    Pattern,
    Retired,
    /// Written by `save` alone.
    SinceParent,
}

pub struct SectionSpec {
    pub section: Section,
    pub name: &'static str,
    pub cap: Option<usize>,
    pub shape: &'static str,
    synonyms: &'static str,
}

#[rustfmt::skip]
const SPECS: [SectionSpec; 16] = {
    use Section::*;
    const fn spec(section: Section, name: &'static str, cap: Option<usize>, shape: &'static str, synonyms: &'static str) -> SectionSpec {
        SectionSpec { section, name, cap, shape, synonyms }
    }
    [
        spec(First, "First", Some(1), "<the next action, doable without a question; or ask: or wait: and what for>", "first action,first step,first move,next action,start here"),
        spec(Rules, "Rules", Some(10), "<standing instruction, correction or preference> | \"<the user's words>\"", "rule,standing instructions,standing user instructions,user instructions,user rules,preferences"),
        spec(State, "State", Some(8), "<file, file:line, folder, install or running process> | <purpose>", "files,key files,files touched,current state"),
        spec(Progress, "Progress", Some(10), "<done:, doing:, blocked: or todo: and what>", ""),
        spec(Next, "Next", Some(7), "<a step after First, with its exact command>", "next steps,next step,action items"),
        spec(Decided, "Decided", Some(10), "<a one-time choice of the user's> | \"<the user's words>\"", "decisions,decision,key decisions,decisions made,user decisions"),
        spec(Proposed, "Proposed", Some(6), "<the agent's own choice or advice> | <why>", "proposals,proposal,recommendations"),
        spec(Rejected, "Rejected", Some(5), "<an option dropped untried> | <why>", "rejected options,rejected alternatives"),
        spec(DeadEnds, "Dead ends", Some(8), "<what was tried> | <how it failed>", "dead end,deadends,failed approaches,failed attempts"),
        spec(Findings, "Findings", Some(10), "<a root cause, constraint, gotcha, link or approach that worked>", "finding,gotchas,learnings,key learnings,key findings,discoveries"),
        spec(Evidence, "Evidence", Some(8), "<claim with its numbers> | <#N, or the command in backticks>", "evidence data"),
        spec(Open, "Open", Some(5), "<question> | blocks: <what>", "open questions,open question,questions"),
        spec(Unverified, "Unverified", Some(5), "<claim> | <why unchecked>", "assumptions,unverified claims"),
        spec(Pattern, "Pattern", Some(3), "<a correction that came up twice or more> | <count>", "patterns"),
        spec(Retired, "Retired", None, "<a carried row's id> | <why it no longer holds; for Rules and Decided, the user's words in quotes>", "retire"),
        spec(SinceParent, "Since parent", None, "", ""),
    ]
};

/// Phrases in the headings of other tools' handoffs. Each matches from the start of a word.
const LOOSE_NAMES: [(Section, &str); 5] = [
    (
        Section::Next,
        "next step,next action,next task,next session,next up,next priorit,next phase,next work,\
         up next,s next,do next,comes next,action item,where we re going,first move,first step,\
         implementation plan,todo,to do ,remaining,what s left,left to do,resume here,\
         how to resume,how to continue,pick up,where to start,outstanding work,pending task,\
         pending work,follow ups,follow up action,follow up task,follow up work",
    ),
    (Section::Rules, "user feedback,user instruction"),
    (Section::Decided, "decision"),
    (Section::DeadEnds, "dead end,did not,didn t"),
    (Section::Findings, "gotcha,learning,what we tried"),
];

impl Section {
    pub fn all() -> impl Iterator<Item = Section> {
        SPECS.iter().map(|spec| spec.section)
    }

    pub fn spec(self) -> &'static SectionSpec {
        &SPECS[self as usize]
    }

    pub fn name(self) -> &'static str {
        self.spec().name
    }

    pub fn is_carried(self) -> bool {
        self.id_letter().is_some()
    }

    pub fn is_quoted(self) -> bool {
        matches!(self, Section::Rules | Section::Decided)
    }

    pub fn id_letter(self) -> Option<char> {
        match self {
            Section::Rules => Some('r'),
            Section::Decided => Some('d'),
            Section::Rejected => Some('j'),
            Section::DeadEnds => Some('x'),
            Section::Findings => Some('f'),
            _ => None,
        }
    }

    pub fn named(heading: &str) -> Option<Section> {
        let name = plain_name(heading);
        if name.is_empty() {
            return None;
        }
        let fits = |spec: &&SectionSpec| {
            spec.name.eq_ignore_ascii_case(&name)
                || spec.synonyms.split(',').any(|other| other == name)
        };
        SPECS.iter().find(fits).map(|spec| spec.section)
    }

    /// The section that a heading in another tool's handoff stands for.
    pub(super) fn loosely_named(heading: &str) -> Option<Section> {
        let name = format!(" {} ", plain_name(heading));
        let has = |phrases: &str| {
            phrases
                .split(',')
                .any(|phrase| name.contains(&format!(" {phrase}")))
        };
        if has("handoff,handover") && !has("next step") {
            return None;
        }
        // "Next - Phase 4" is Next.
        let lead = heading
            .split([':', '—', '–', '·', '/'])
            .next()?
            .split(" - ")
            .next()?;
        match Section::named(heading).or_else(|| Section::named(lead)) {
            Some(Section::State) if !has("file") => Some(Section::Progress),
            Some(section) => Some(section),
            // A heading as long as a sentence only happens to have such a phrase.
            None if name.split_whitespace().count() > 8 => None,
            None => LOOSE_NAMES
                .iter()
                .find(|(_, phrases)| has(phrases))
                .map(|(section, _)| *section),
        }
    }
}

/// A heading without its case, numbering, emphasis, emoji, punctuation and remark in brackets.
pub fn plain_name(heading: &str) -> String {
    let name = heading.split_once(" (").map_or(heading, |(name, _)| name);
    words(name)
        .skip_while(|word| word.parse::<u8>().is_ok())
        .collect::<Vec<_>>()
        .join(" ")
}
