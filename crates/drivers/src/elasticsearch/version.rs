//! The version of a node or of an image.

use std::fmt;

use serde::Deserialize;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(try_from = "String")]
pub(super) struct Version([u32; 3]);

impl Version {
    /// Reads `8.19.0`, with or without a suffix such as `-debian-12`.
    fn parse(text: &str) -> Option<Self> {
        let numbers = text.trim_start_matches('v').split(['-', '_', '+']).next()?.split('.');
        let numbers: Vec<u32> = numbers.map(|number| number.parse().ok()).collect::<Option<_>>()?;
        numbers.try_into().ok().map(Self)
    }

    pub fn in_tag_of(image: &str) -> Option<Self> {
        Self::parse(image.split('@').next()?.rsplit_once(':')?.1)
    }

    pub fn is_newer_than(self, other: Self) -> bool {
        match (self.0[0], other.0[0]) {
            // OpenSearch 1 follows Elasticsearch 7, and can be rolled onto it.
            (1, 7) => true,
            (7, 1) => false,
            _ => self > other,
        }
    }
}

impl TryFrom<String> for Version {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        Self::parse(&text).ok_or("not a version")
    }
}

impl fmt::Display for Version {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [major, minor, patch] = self.0;
        write!(formatter, "{major}.{minor}.{patch}")
    }
}
