//! The address for metrics and probes.

use std::{
    io,
    net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr},
};

use tokio::net::TcpListener;

/// Listens on `HOST:PORT`. As in Go, and so in es-operator's manifests, `:PORT` means every address of both families.
pub async fn listen(address: &str) -> io::Result<TcpListener> {
    let Some(port) = address.strip_prefix(':').and_then(|port| port.parse().ok()) else {
        return TcpListener::bind(address).await;
    };
    // The first takes IPv4 too, and the second is for a machine with no IPv6.
    let anywhere: [IpAddr; 2] = [Ipv6Addr::UNSPECIFIED.into(), Ipv4Addr::UNSPECIFIED.into()];
    TcpListener::bind(anywhere.map(|host| SocketAddr::new(host, port)).as_slice()).await
}
