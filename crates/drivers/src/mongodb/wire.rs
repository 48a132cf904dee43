//! MongoDB's wire protocol, on a direct connection to one pod. The stock client would follow the addresses that the
//! servers advertise.

use std::{io, num::NonZeroU32, time::Duration};

use base64::{Engine, prelude::BASE64_STANDARD};
use bson::{Binary, Document, doc, spec::BinarySubtype};
use ring::{digest, hmac, pbkdf2, rand};
use serde::de::DeserializeOwned;
use tokio::io::{AsyncReadExt, AsyncWriteExt};

use crate::{
    Endpoint,
    socket::{Dialer, Stream, within},
    transport::root_cause,
};

const OP_MSG: u32 = 2013;
/// The header, the flags, and the kind of the one section.
const PREAMBLE: usize = 21;
const MAX_REPLY: usize = 1 << 22;
/// MongoDB asks for 15,000 by default. A server must not get to keep us computing.
const MAX_ITERATIONS: u32 = 1_000_000;

pub(super) struct Connection {
    stream: Box<dyn Stream>,
    pub timeout: Duration,
}

impl Connection {
    pub async fn open(dialer: &Dialer, endpoint: &Endpoint, timeout: Duration) -> Result<Self, String> {
        let stream = within(timeout, async { dialer.dial(endpoint).await.map_err(|error| root_cause(&error)) }).await?;
        Ok(Self { stream, timeout })
    }

    /// Runs a command, in the database `admin` unless it names another.
    pub async fn run<T: DeserializeOwned>(&mut self, mut command: Document) -> Result<T, String> {
        let name = command.keys().next().cloned().unwrap_or_default();
        if !command.contains_key("$db") {
            command.insert("$db", "admin");
        }
        let (limit, exchange) = (self.timeout, self.exchange(&command));
        let reply = within(limit, async { exchange.await.map_err(|error| describe(&error)) }).await?;
        if let Ok(why) = reply.get_str("errmsg") {
            // The rest of that one quotes the command.
            let why =
                if reply.get_str("codeName").is_ok_and(|code| code == "Unauthorized") { UNAUTHORIZED } else { why };
            return Err(format!("{name}: {}", why.chars().take(200).collect::<String>()));
        }
        bson::deserialize_from_document(reply).map_err(|_| format!("{name} gave an unexpected answer"))
    }

    async fn exchange(&mut self, command: &Document) -> io::Result<Document> {
        let body = command.to_vec().map_err(io::Error::other)?;
        let length = u32::try_from(PREAMBLE + body.len()).map_err(io::Error::other)?;
        let header = [length, 1, 0, OP_MSG, 0].map(u32::to_le_bytes).concat();
        self.stream.write_all(&[&header[..], &[0], &body].concat()).await?;
        self.stream.flush().await?;

        let length = self.stream.read_u32_le().await? as usize;
        if !(PREAMBLE..MAX_REPLY).contains(&length) {
            return Err(io::ErrorKind::InvalidData.into());
        }
        let mut reply = vec![0; length - 4];
        self.stream.read_exact(&mut reply).await?;
        Document::from_reader(&reply[PREAMBLE - 4..]).map_err(|_| io::ErrorKind::InvalidData.into())
    }

    /// SCRAM-SHA-256, as in RFC 7677.
    pub async fn log_in(&mut self, database: &str, user: &str, password: &str) -> Result<(), String> {
        let nonce = rand::generate::<[u8; 18]>(&rand::SystemRandom::new()).map_err(|_| "there is no randomness")?;
        let scram = Scram::new(user, &BASE64_STANDARD.encode(nonce.expose()));
        let start = doc! {
            "saslStart": 1, "mechanism": "SCRAM-SHA-256", "payload": binary(&format!("n,,{}", scram.first)),
            "options": {"skipEmptyExchange": true}, "$db": database,
        };
        let challenge: Document = self.run(start).await?;
        let (proof, signature) = scram.answer(password, &payload(&challenge)).ok_or("its challenge cannot be used")?;
        let id = challenge.get("conversationId").cloned();
        let end = self.run(doc! {"saslContinue": 1, "conversationId": id, "payload": binary(&proof), "$db": database});
        (payload(&end.await?) == signature).then_some(()).ok_or_else(|| "it does not know the password".into())
    }
}

pub(super) const UNAUTHORIZED: &str = "not authorized";

fn describe(error: &io::Error) -> String {
    match error.kind() {
        io::ErrorKind::InvalidData | io::ErrorKind::UnexpectedEof if error.get_ref().is_none() => {
            "it hung up, or is not MongoDB; check the driver's port and tls".into()
        }
        _ => root_cause(error),
    }
}

fn binary(text: &str) -> Binary {
    Binary { subtype: BinarySubtype::Generic, bytes: text.into() }
}

fn payload(reply: &Document) -> String {
    reply.get_binary_generic("payload").map(|bytes| String::from_utf8_lossy(bytes).into_owned()).unwrap_or_default()
}

struct Scram {
    nonce: String,
    /// Our first message, less its header.
    first: String,
}

impl Scram {
    fn new(user: &str, nonce: &str) -> Self {
        Self { nonce: nonce.into(), first: format!("n={},r={nonce}", user.replace('=', "=3D").replace(',', "=2C")) }
    }

    /// Our last message, and what the server's must be.
    fn answer(&self, password: &str, challenge: &str) -> Option<(String, String)> {
        let field = |name: &str| challenge.split(',').find_map(|field| field.strip_prefix(name));
        let nonce = field("r=").filter(|nonce| nonce.starts_with(&self.nonce))?;
        let salt = BASE64_STANDARD.decode(field("s=")?).ok()?;
        let iterations = field("i=")?.parse::<NonZeroU32>().ok().filter(|count| count.get() <= MAX_ITERATIONS)?;
        let (password, mut salted) = (stringprep::saslprep(password).ok()?, [0; 32]);
        pbkdf2::derive(pbkdf2::PBKDF2_HMAC_SHA256, iterations, &salt, password.as_bytes(), &mut salted);

        let sign = |key: &[u8], text: &str| hmac::sign(&hmac::Key::new(hmac::HMAC_SHA256, key), text.as_bytes());
        let last = format!("c=biws,r={nonce}");
        let (transcript, key) = (format!("{},{challenge},{last}", self.first), sign(&salted, "Client Key"));
        let mask = sign(digest::digest(&digest::SHA256, key.as_ref()).as_ref(), &transcript);
        let proof: Vec<u8> = key.as_ref().iter().zip(mask.as_ref()).map(|(key, mask)| key ^ mask).collect();
        let signature = sign(sign(&salted, "Server Key").as_ref(), &transcript);
        Some((
            format!("{last},p={}", BASE64_STANDARD.encode(proof)),
            format!("v={}", BASE64_STANDARD.encode(signature)),
        ))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The example in RFC 7677, section 3.
    #[test]
    fn a_login_is_as_in_the_standard_and_refuses_a_foreign_nonce_or_endless_work() {
        let scram = Scram::new("user", "rOprNGfwEbeRWgbNEkqO");
        let challenge = "r=rOprNGfwEbeRWgbNEkqO%hvYDpWUa2RaTCAfuxFIlj)hNlF$k0,s=W22ZaJ0SNY7soEsUEjb6gQ==,i=4096";
        let (proof, signature) = scram.answer("pencil", challenge).unwrap();
        assert!(proof.ends_with(",p=dHzbZapWIk4jUhN+Ute9ytag9zjfMHgsqmmiz7AndVQ="), "{proof}");
        assert_eq!(signature, "v=6rriTRBi23WpRR/wtup+mMhUZUn/dB5nLTJRsjl95G4=");
        for bad in [challenge.replace("r=rO", "r=xx"), challenge.replace("4096", "4000000000")] {
            assert_eq!(scram.answer("pencil", &bad), None);
        }
        assert_eq!(Scram::new("a=b,c", "n").first, "n=a=3Db=2Cc,r=n");
    }
}
