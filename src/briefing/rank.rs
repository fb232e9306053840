//! What a budget is spent on, and in which order.

/// Best claim first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Rank {
    /// Which handoff this is, and its First.
    Identity,
    /// The start of each of the user's messages since the save, as any of them may take a rule back.
    Overrides,
    Rules,
    /// Where things stood.
    Standing,
    /// The user's words behind each rule.
    Quotes,
    Drift,
    /// The user's messages since the save, which override the handoff.
    WordsSince,
    Handoff,
    /// What the user typed.
    Words,
    /// The request and the plan in progress, with their pastes, and the agent's reply to a message in mid-turn.
    Current,
    /// The last few edits, commands and reads of a turn that has not ended.
    LastSteps,
    /// The user's other messages with their pastes, each whole or not at all.
    Pastes,
    /// The agent's newest text.
    Latest,
    /// Todos, skills, commands that still fail and the like.
    Work,
    /// Changed files and commits.
    Git,
    /// The start and the end of each answer and report.
    Outline,
    /// A line for each step of a turn that has not ended, and its remarks and reports.
    Underway,
    /// What those steps changed and printed.
    Detail,
    /// The user's words in older sessions, which a handoff has summed up.
    EarlierWords,
    /// Earlier plans, and some of each paste that cannot be whole.
    Excerpts,
    Answers,
    /// The steps and remarks of earlier turns, and more of every text that is still cut.
    Rest,
    Extras,
}

impl Rank {
    /// The ranks from here on get only what no better rank can use.
    pub const LEFTOVERS: Self = Self::Rest;

    /// Whether the first entry that finds no room keeps out all the later claims, whatever they are called.
    /// A question must not be shown without the reply to it, nor a reply without its question.
    pub fn is_one_sequence(self) -> bool {
        matches!(self, Self::Overrides | Self::WordsSince | Self::Words)
    }

    /// How much of a budget this rank may take, in percent, before the worse ranks have had their turn.
    /// Without it, one pasted log would cost every answer.
    pub fn share(self) -> usize {
        match self {
            Self::Git => 6,
            Self::Work => 10,
            Self::Detail => 12,
            Self::Underway => 20,
            Self::Overrides | Self::LastSteps | Self::Latest | Self::EarlierWords => 25,
            Self::Excerpts => 30,
            Self::WordsSince | Self::Quotes => 40,
            Self::Pastes => 70,
            Self::Handoff => 60,
            Self::Current => 75,
            _ => 100,
        }
    }
}
