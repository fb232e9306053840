//! Two lists: what must be found, and what must be left alone. Secrets are put together here at run time,
//! so that no scanner takes this file for a leak.

use super::vendors::VENDORS;
use super::{REDACTED, Secrets};

/// Each line is a place where people put a secret: `§` is the secret, and `¶` a line end.
const PLACES: &str = r#"
STRIPE_KEY=§
DB_PASSWORD_PROD=§
API_KEY_2=§
AWS_BEARER_TOKEN_BEDROCK=§
GITHUB_PAT=§
PASS=§
pwd=§
PGPASSWORD=§ psql -h db
export DB_PASSWORD=§ && run
export OPENAI_KEY="§"
DB_PASS='§'
SECRET_KEY_BASE=§¶PORT=3000
AWS_SECRET_ACCESS_KEY = §
$env:API_TOKEN = "§"
set MY_SECRET=§
ENV DB_PASSWORD §
docker run -e MYSQL_ROOT_PASSWORD=§ mysql
Uid=sa;Pwd=§;
Server=db;User Id=sa;Password=§;Encrypt=true
AccountName=a;AccountKey=§;EndpointSuffix=x
spring.datasource.password=§
//registry.example.com/:_authToken=§
{"api_key": "§", "n": 1}
{"password":"§
{"clientSecret":"§"}
-d "{\"password\":\"§\"}"
"env": "A=1\nDB_PASSWORD=§\nB=2"
db:¶  password: §¶  port: 5432
password:¶  §¶user: app
API key:¶¶§
Here is the token:¶```¶§¶```
- name: DB_PASSWORD¶  value: §
- name: API_TOKEN¶  value: "§"
{"name": "DB_PASSWORD", "value": "§"}
<add key="ApiKey" value="§" />
password: |¶  §¶next: 1
client_secret: >-¶    §
Password: `§`
**Password:** §
**API key**: `§`
- **Token**: §
| Password | § |
user: admin, pass: §
login admin / password §
os.environ["API_KEY"] = "§"
config['secret'] = '§'
const apiKey = '§';
const API_KEY: &str = "§";
password: str = "§"
token := "§"
'password' => '§',
define('DB_PASSWORD', '§');
os.getenv("API_KEY", "§")
user.setPassword("§");
connect(host="db", password="§")
<password>§</password>
<ApiKey type="live">§</ApiKey>
curl -H 'Authorization: Bearer §' x
Authorization: Basic §
{"Authorization": "Token §"}
x-api-key: §
PRIVATE-TOKEN: §
curl -s -u admin:§ x
curl https://example.com \¶  -u a:§ \¶  -d x
curl --user "a:§" x
sshpass -p § ssh host
sshpass -p '§' ssh host
mysql -u root -p§ db
mysqldump -h db -u root -p'§' shop
redis-cli -h cache -a § ping
docker login -u me -p § registry
sqlcmd -S db -U sa -P §
mongosh -u app -p §
htpasswd -bc users me §
keytool -storepass § -list
run --token § --fast
run --client-secret=§
run --api-key "§"
CREATE USER app WITH PASSWORD '§';
alter role app with password '§';
CREATE USER app IDENTIFIED BY '§';
ConvertTo-SecureString "§" -AsPlainText
machine example.com login me password §
postgres://app:§@db/x
redis://:§@cache:6379
https://§@example.com/repo.git
app:§@tcp(db:3306)/shop
GET /a?access_token=§&b=1
the password is §.
the password is: §
the api key is §
My token is "§", keep it safe
the password for the staging database is §
Password for admin: §
I changed the password to §
the new secret is now §
my password's §
requests.get(url, auth=("admin", "§"))
echo § | docker login -u me --password-stdin
password -> §
_Password:_ §
password = """§"""
secret_key = b"§"
<property name="password">§</property>
the password is as follows: §
ENV API_TOKEN §
setx API_TOKEN "§"
set -gx OPENAI_API_KEY §
npm config set _authToken §
aws configure set aws_secret_access_key §
gh secret set DEPLOY --repo a/b --body §
gh secret set DEPLOY -b "§"
az keyvault secret set --name db --value '§'
aws secretsmanager create-secret --name db --secret-string §
aws ssm put-parameter --type SecureString --name db --value §
kubectl create secret generic db --from-literal=password=§
const secret = process.env.JWT_SECRET || '§';
key = os.environ.get("API_KEY") or "§"
await page.fill('#password', '§');
echo § | sudo -S make install
psk="§"
unzip -P § a.zip
设置DB_PASSWORD=§然后不要动生产库
token: 新しいのは§です
use § as the password
Log in with `§` as password, then stop.
§ is my API key
Done.¶"§" is the staging password for now
"#;

/// Each line is left as it is.
const ORDINARY: &str = r#"
make the --api-key mandatory
pass --token option to it
the --password flag is ignored
the password is argon2id hashed
the password is SHA-256 hashed
the password is wrong
the password is 12 characters long
the password is base64-encoded
the token is 32-byte random data
the token is expired
the api key is stored in .env
the key is user_id
the secret is in src/config/v2.py
reset the password to something else
Unexpected token: 'export'
SyntaxError: Unexpected token '<'
the first token: an identifier
{"token": "identifier", "key": "created_at"}
Cookie: theme=dark should stay, and never touch auth
mysql is up, now run find . -print
mysql -u root -p shop
docker run -p 27017:27017 mongo
docker run mongo -p 27017
docker run -u 1000:1000 app
GOOGLE_APPLICATION_CREDENTIALS=/etc/sa.json
PWD=/home/me/project2
SSH_KEY=~/.ssh/id_ed25519
PRIVATE_KEY_PATH=keys/prod1
TOKEN_URL=https://example.com/oauth2/token
PASSWORD_MIN_LENGTH=12
PASSWORD_HASH_ALGORITHM=argon2id
TOKEN_TTL=3600s
MAX_TOKENS=4096
max_tokens=4096
CACHE_KEY=deps-a1b2c3d4e5f6a7b8
SORT_KEY=created_at
AUTH=basic
bypass=true
PASS=12 FAIL=0
--- PASS: TestLogin2 (0.00s)
PASS src/auth2.test.js
second pass: cleanup
API_KEY=${API_KEY} TOKEN=<yours>
API_KEY=your-api-key-here
API_KEY=sk-...
DB_PASSWORD=$DB_PASSWORD
DB_PASSWORD=%DB_PASSWORD%
DB_PASSWORD=¶DB_HOST=db1.internal
DB_PASSWORD=********
token: ${{ secrets.GITHUB_TOKEN }}
id-token: write
secretName: tls-cert-2024
- name: DB_PASSWORD¶  valueFrom:¶    secretKeyRef:
password:¶  type: string
Password: required
"password": "Enter your password"
password: "must be at least eight characters long"
let token = lexer.next();
fn login(password: String, token: &str)
password: Option<String>,
password = newPassword
password: req.body.password,
token = sha256(data)
secret = base64.b64decode(raw)
api_key = os.environ["API_KEY"]
API_KEY=process.env.API_KEY
connect(token=token, password=args.password)
fields = ["password", "email"]
input("Password: ") + "x"
grep "password=" config2 "other"
if token == other1 {
`password`: `string`
Set `API_KEY=` and `MODE2`
<input type="password" name="password2">
<password>${env.PASSWORD}</password>
send a Bearer token in the Authorization header
Authorization: Bearer $TOKEN
Authorization: required
ssh://git@host:22/x and http://localhost:3000/@me
https://johnsmith1984@example.com/repo.git
postgres://user:password@localhost/db
task-management-dashboard-component-library
class sk-fading-circle-spinner-large
hf_hub_download_with_retries_and_Backoff
re_compile_the_Pattern_before_every_single_Match
ASIAN_MARKETS_REPORT_2024
commit 0103432bf91921602ec60d2f8674b3e1fee10916
the token system: `--color-primary-*`
multi-pass gaps2x
or pass base:<ref> instead
--pass: #34d399;
key: setup-tool-linux-9f86d0819f86d0819f86d081
fields = ["password", "address2"]
proxy = "socks5://<user>:<password>@proxy1"
alt="1Password" height="32"
self.passphrase = passphrase
USE_TOKEN=always
SECRET_BACKEND=vault
the password is "weak", says the meter
fixed the token refresh in 0103432bf91921602ec60d2f8674b3e1fee10916
author: someone1984
path: build/x86_64
set API_TOKEN before you run it
set password rules in config2
gh secret set DEPLOY --body "$DEPLOY"
gh secret set DEPLOY < deploy.txt
use sha256 as the password hash
use utf8mb4x as the password column's charset
pass args.token2 as the token
line 42 is the password
token: 有効期限は24時間にしてください
"@shop/token-store": "workspace:*",
"canceltoken": "^1.0.0",
const noCreds = !(creds.token || creds.user);
User(name=name, password=hashed_pw2)
def sign(private_key: Ed25519PrivateKey, token: Oauth2Token):
pub fn_token: Token![fn],
secret: &DEFAULT_SECRET,
const kind = token || 'none';
"#;

fn lines(list: &str) -> impl Iterator<Item = String> {
    list.trim().lines().map(|line| line.replace('¶', "\n"))
}

fn redact(text: &str) -> String {
    Secrets::default().redact(text)
}

#[test]
fn only_the_value_goes_from_every_place() {
    let long = "Zx9Qw3Er7Ty1".repeat(50);
    let mut wrong = Vec::new();
    for place in lines(PLACES) {
        for secret in ["hunter2xyz", "Tr0ub4dor-3x", &"9f86d081".repeat(4), &long] {
            let clean = redact(&place.replace('§', secret));
            if clean != place.replace('§', REDACTED) || redact(&clean) != clean {
                wrong.push(clean);
            }
        }
    }
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn ordinary_text_is_left_alone() {
    let changed = lines(ORDINARY).filter(|text| redact(text) != *text);
    let changed: Vec<String> = changed.map(|text| redact(&text)).collect();
    assert!(changed.is_empty(), "{changed:#?}");
}

#[test]
fn odd_values_go_whole() {
    for (place, secret) in [
        ("DB_PASSWORD=§", "ab&cd9;x,y(z"),
        ("DB_PASSWORD=§ next", "swordfish"),
        ("APP_KEY=§", "base64:q1W2e3R4t5Y6u7I8/o9P0+a="),
        ("password: §", "correcthorse"),
        ("password=§ next", "my_password1"),
        ("DB_PASSWORD=§", "很长很长的密码123"),
        ("password=\"§\"", "two wörds"),
        ("{\"password\": \"§\"}", "a\\\"b c"),
        ("passphrase: '§'", "one two three four five"),
        ("the password is §", "P@ssword!"),
        ("the password is §", "Summer-2024"),
        ("the password is §", "12345678"),
        ("the password is \"§\"", "swordfish"),
        ("run --password § --fast", "swordfish"),
        ("PASSWORD_HASH=§", "$2b$12$q1W2e3R4t5Y6"),
        ("secret: |\n  §\nnext", "q1W2e3R4t5\n  Y6u7I8o9P0"),
        ("Cookie: §\nnext", "sid=abcdef; b=2"),
        (
            "the admin password (staging) would be §.",
            "q1W2e3R4t5Y6u7I8o9",
        ),
        ("gh secret set TOKEN --body §", "q1W2e3R4t5Y6u7I8o9"),
        ("DB_PASSWORD_PROD=§", "swordfish"),
        ("mapsKey: §", "q1W2e3R4t5Y6u7I8o9"),
        ("postgres://app:§@db", "p@ss1word"),
        ("https://hooks.slack.com/workflows/§", "T01/A02/34/q1W2e3R4"),
        ("https://discord.com/api/webhooks/§", "1234/q1W2e3R4t5Y6"),
    ] {
        assert_eq!(
            redact(&place.replace('§', secret)),
            place.replace('§', REDACTED)
        );
    }
}

#[test]
fn tokens_vanish_whole() {
    let body = "a1B2c3D4e5".repeat(6);
    let mut tokens = Vec::new();
    for (_, prefixes, least) in VENDORS {
        for prefix in *prefixes {
            let is_key_id = *least == 16 && prefix.starts_with('A');
            let body = if is_key_id {
                "A1B2".repeat(4)
            } else {
                body.clone()
            };
            tokens.push(format!("{prefix}{body}"));
        }
    }
    let begin = ["-----BEGIN RSA PRIVATE", "KEY-----"].join(" ");
    let end = ["-----END RSA PRIVATE", "KEY-----"].join(" ");
    tokens.extend([
        format!("SG.{body}.{body}"),
        format!("ABSK{body}+/{body}=="),
        format!("123456789:AA{body}"),
        format!("eyJ{body}.eyJ{body}.{body}"),
        format!("{begin}\n{body}\nAb==\n{end}"),
        format!("{begin}\nProc-Type: 4,ENCRYPTED\n\n{body}\n{end}"),
        format!("{begin}\n{body}"),
        format!("{body}\nAb==\n{end}"),
    ]);
    for token in tokens {
        for place in ["é use §, ok", "X=§", "\"a\\n§\""] {
            let text = place.replace('§', &token);
            if !token.contains('\n') || place.starts_with('é') {
                assert_eq!(redact(&text), place.replace('§', REDACTED), "{text}");
            }
        }
    }
}

#[test]
fn a_reply_to_a_request_needs_no_name() {
    for (asked, reply, expected) in [
        ("Done. What is the password?", "swordfish", "§"),
        ("What's the password for staging?", "it's hunter2", "it's §"),
        ("Please paste your API key.", "`q1W2e3R4t5`", "`§`"),
        (
            "I need the value of GITHUB_TOKEN.",
            "q1W2e3R4t5 thanks",
            "§ thanks",
        ),
        ("Database password:", "hunter2\n", "§\n"),
        ("What is the password?", "skip", "skip"),
        (
            "What is the password?",
            "look in .env.local",
            "look in .env.local",
        ),
        ("What is the password policy?", "strict", "strict"),
        ("Should I hash the password?", "argon2id", "argon2id"),
        ("I fixed the password form.", "commit", "commit"),
        ("What is the branch?", "hunter2", "hunter2"),
    ] {
        let clean = Secrets::default().redact_reply(asked, reply);
        assert_eq!(clean, expected.replace('§', REDACTED), "{asked}");
    }
}

#[test]
fn users_add_patterns() {
    let mut secrets = Secrets::default();
    secrets.add(r"\w+\.corp\.internal").unwrap();
    secrets.add("[A-Z]{8}").unwrap();
    let clean = secrets.redact("ssh db7.corp.internal now");
    assert_eq!(clean, "ssh [REDACTED] now");
    assert_eq!(secrets.redact(&clean), clean);
    assert!(secrets.add("x*").is_err() && secrets.add("(").is_err());
}
