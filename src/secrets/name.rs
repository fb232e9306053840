//! Judges a name, loosely: could what it labels be a secret?

/// Lower-case text, one of which is in every name that [`judge`] accepts.
pub const STEMS: [&str; 12] = [
    "pass", "pw", "secret", "token", "key", "cred", "auth", "pat", "salt", "sig", "mnemonic", "psk",
];

#[derive(Debug, Clone, Copy, PartialEq, PartialOrd, Eq, Ord)]
pub enum Label {
    /// Mostly labels other things: `key`, `auth`, `salt`.
    Doubtful,
    /// Labels what a machine made: `api_key`, `token`.
    Credential,
    /// Labels what a person chose, which can be any word.
    Password,
}

/// Before `key`, these make it a credential.
const SECRET_KEYS: &str = "api access secret private auth signing encryption master account license licence app \
    client admin service subscription shared deploy session jwt hmac aes crypto webhook consumer role";
/// Before `key` or `token`, these make it something else.
const OTHER_KEYS: &str = "public pub publishable cache sort primary foreign partition idempotency hot object s3 \
    routing project issue row group translation site host page next continuation cancellation unexpected design";
/// After a secret's name, these say that the value is about the secret: `TOKEN_URL`, `password_min_length`.
const ABOUT: &str = "file files path dir url uri endpoint name names id ids type kind length len min max count \
    limit ttl expiry expires expiration lifetime header field label policy regex pattern prompt hint enabled \
    required timeout env var ref arn algorithm algo rounds method mode provider helper prefix size at usage budget \
    placeholder error message format version reset authentication rate ratio index input cmd command rule rules \
    strength manager hashing storage scope scopes domain host user username issuer audience location address \
    fingerprint column param source strategy class code requirements";

/// `before` is the word before the name, for names of two words such as "API key".
pub fn judge(name: &str, before: &str) -> Option<Label> {
    let mut previous = before.to_ascii_lowercase();
    let mut found = None;
    for part in parts(name) {
        if let Some(label) = judge_part(&part, &previous) {
            found = found.max(Some(label));
        } else if found.is_some() && is_about(&part) {
            found = None;
        }
        previous = part;
    }
    found
}

/// Whether a text could hold a name that [`judge`] accepts.
pub fn has_stem(text: &str) -> bool {
    let lower = text.to_ascii_lowercase();
    STEMS.iter().any(|stem| lower.contains(stem))
}

/// Whether lower-case text that starts with a stem goes on as one of the common words that hold it.
pub fn starts_other_word(text: &str) -> bool {
    const WORDS: [&str; 9] = [
        "path", "patt", "patc", "passe", "author", "signe", "signi", "signm", "signal",
    ];
    WORDS.iter().any(|word| text.starts_with(word))
}

pub fn is_about(word: &str) -> bool {
    is_listed(ABOUT, word)
}

/// Whether a name is a secret's and nothing more: `DB_PASSWORD_PROD`, but not `USE_TOKEN` or `SECRET_BACKEND`.
pub fn is_plainly_secret(name: &str) -> bool {
    const SWITCHES: &str = "use require skip enable disable allow has is no show hide";
    const STAGES: &str =
        "prod production dev development test staging stage local old new main admin root";
    let parts = parts(name);
    let is_stage = |part: &&String| is_listed(STAGES, part) || part.parse::<u8>().is_ok();
    let last = parts.iter().rfind(|part| !is_stage(part));
    parts
        .first()
        .is_some_and(|first| !is_listed(SWITCHES, first))
        && last.is_some_and(|last| judge_part(last, "").is_some())
}

/// Whether a name is written like an environment variable.
pub fn is_variable(name: &str) -> bool {
    !name.contains(|c: char| c.is_ascii_lowercase())
}

pub fn is_listed(list: &str, word: &str) -> bool {
    // As bytes, since splitting text costs three times as much on words this short.
    let mut words = list.as_bytes().split(|byte| *byte == b' ');
    words.any(|known| known.eq_ignore_ascii_case(word.as_bytes()))
}

fn judge_part(part: &str, previous: &str) -> Option<Label> {
    const PASSES: &str = "pass passwords pw psk pword passcode passphrase sshpass dbpass storepass keypass requirepass masterauth";
    let part = part.trim_end_matches(|c: char| c.is_ascii_digit());
    if part == "pass" && is_listed("multi single first second one two render", previous) {
        return None;
    }
    let ends = |ending: &str| part.ends_with(ending);
    if ["password", "passwd", "passwort", "pwd"]
        .into_iter()
        .any(ends)
        || is_listed(PASSES, part)
    {
        return Some(Label::Password);
    }
    if let Some(start) = part.strip_suffix("key").or(part.strip_suffix("token")) {
        let qualifier = if start.is_empty() { previous } else { start };
        return if is_listed(OTHER_KEYS, qualifier) {
            None
        } else if ends("token") || is_listed(SECRET_KEYS, qualifier) {
            Some(Label::Credential)
        } else {
            Some(Label::Doubtful)
        };
    }
    if ends("secret") || is_listed("credential credentials creds mnemonic", part) {
        Some(Label::Credential)
    } else if is_listed("auth pat salt sig signature keys secrets", part) {
        Some(Label::Doubtful)
    } else {
        None
    }
}

/// The lower-case words of `snake_case`, `kebab-case`, `dotted.case` or `camelCase`.
pub fn parts(name: &str) -> Vec<String> {
    let mut parts = vec![String::new()];
    let mut previous = ' ';
    for c in name.chars() {
        if !c.is_alphanumeric() || (c.is_uppercase() && previous.is_lowercase()) {
            parts.push(String::new());
        }
        if c.is_alphanumeric()
            && let Some(part) = parts.last_mut()
        {
            part.push(c.to_ascii_lowercase());
        }
        previous = c;
    }
    parts.retain(|part| !part.is_empty());
    parts
}
