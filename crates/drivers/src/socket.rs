//! A connection to one pod, for protocols other than HTTP.

use std::{io, sync::Arc, time::Duration};

use rustls::{ClientConfig, pki_types::ServerName};
use tokio::{
    io::{AsyncRead, AsyncWrite},
    net::TcpStream,
};
use tokio_rustls::TlsConnector;

use crate::{Endpoint, Namespace, Tls, tls::client_config};

pub(crate) trait Stream: AsyncRead + AsyncWrite + Unpin + Send {}
impl<T: AsyncRead + AsyncWrite + Unpin + Send> Stream for T {}

/// How to connect, read from a Secret once.
pub(crate) struct Dialer {
    tls: Option<Arc<ClientConfig>>,
    server_name: Option<String>,
}

impl Dialer {
    pub async fn new(tls: Option<&Tls>, namespace: &impl Namespace) -> Result<Self, String> {
        let config = if tls.is_some() { Some(Arc::new(client_config(tls, namespace).await?)) } else { None };
        Ok(Self { tls: config, server_name: tls.and_then(|tls| tls.server_name.clone()) })
    }

    pub async fn dial(&self, endpoint: &Endpoint) -> io::Result<Box<dyn Stream>> {
        let Endpoint::Pod { address, host } = endpoint else { return Err(io::Error::other("a URL cannot be dialled")) };
        let stream = TcpStream::connect(address).await?;
        stream.set_nodelay(true)?;
        let Some(config) = self.tls.clone() else { return Ok(Box::new(stream)) };
        let name = ServerName::try_from(self.server_name.as_ref().unwrap_or(host).clone()).map_err(io::Error::other)?;
        Ok(Box::new(TlsConnector::from(config).connect(name, stream).await?))
    }
}

pub(crate) async fn within<T>(limit: Duration, call: impl Future<Output = Result<T, String>>) -> Result<T, String> {
    tokio::time::timeout(limit, call).await.map_err(|_| format!("no answer within {limit:?}"))?
}
