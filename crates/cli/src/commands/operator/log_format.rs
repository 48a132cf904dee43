//! The operator's log, on standard error.

use clap::ValueEnum;
use tracing_subscriber::EnvFilter;

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum OperatorLogFormat {
    /// For people
    Text,
    /// One object a line
    Json,
}

impl OperatorLogFormat {
    pub fn start(self, debug: bool) {
        let level = if debug { "debug" } else { "info" };
        let filter =
            EnvFilter::try_from_default_env().unwrap_or_else(|_| format!("warn,trueup={level},kube=off").into());
        let log = tracing_subscriber::fmt().with_env_filter(filter).with_writer(std::io::stderr).with_target(false);
        // The subscriber would report a failure to write to standard error there too, and panic.
        let log = log.log_internal_errors(false);
        match self {
            Self::Text => {
                log.with_ansi(anstream::AutoStream::choice(&std::io::stderr()) != anstream::ColorChoice::Never).init();
            }
            Self::Json => {
                log.json().flatten_event(true).with_current_span(false).with_span_list(false).init();
                // A collector would drop the one line that matters most, if it were not JSON.
                std::panic::set_hook(Box::new(|panic| tracing::error!("{panic}")));
            }
        }
    }
}
