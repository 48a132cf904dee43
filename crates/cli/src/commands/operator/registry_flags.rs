//! The flags of the DockerRegistry controller.

use clap::{Args, ValueEnum, builder::NonEmptyStringValueParser};
use trueup_operator::RegistryOptions;

const DEFAULT_IMAGE: &str = "docker.io/library/registry:3.1.1";

#[derive(Args)]
pub struct RegistryFlags {
    #[arg(
        long = "registry-image",
        value_name = "IMAGE",
        value_parser = NonEmptyStringValueParser::new(),
        help = format!("The image of distribution 2.8 or 3 to run [default: {DEFAULT_IMAGE}]"),
        help_heading = "Registry"
    )]
    image: Option<String>,

    /// Which namespaces get a copy of the credentials, and so the right to push [default: labelled]
    #[arg(long = "registry-credentials", value_name = "NAMESPACES", help_heading = "Registry")]
    credentials: Option<Receivers>,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Receivers {
    /// Those whose label trueup.dev/registry-credentials names the registry's namespace
    Labelled,
    /// All but Kyma's and Istio's own, as with Kyma's operator
    All,
}

impl RegistryFlags {
    pub fn need_controller(&self) -> bool {
        self.image.is_some() || self.credentials.is_some()
    }

    pub fn options(&self) -> RegistryOptions {
        RegistryOptions {
            image: self.image.as_deref().unwrap_or(DEFAULT_IMAGE).into(),
            copies_to_all: self.credentials == Some(Receivers::All),
        }
    }
}
