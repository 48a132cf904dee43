//! External access: which host to route through which Gateway.

use serde_json::Value;
use trueup_api::{Access, DockerRegistry};

use crate::{
    Gateway, RegistryObservation,
    names::{EXTERNAL_CREDENTIALS, is_dns_name},
    observation::{items, text},
    outcome::flag,
};

const DEFAULT_GATEWAY: &str = "kyma-system/kyma-gateway";

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Route {
    /// As `NAMESPACE/NAME`.
    pub gateway: String,
    pub host: String,
}

/// The Gateways to read, as namespace and name: the one that the spec asks for, and the one in use.
pub fn gateways(resource: &DockerRegistry) -> Vec<(&str, &str)> {
    let in_use = resource.status.as_ref().map(|status| status.external_access.gateway.as_str());
    let all = [requested_gateway(resource)].into_iter().chain(in_use);
    let mut gateways: Vec<_> = all.filter(|_| resource.spec.external_access.enabled).filter_map(split).collect();
    gateways.dedup();
    gateways
}

fn requested_gateway(resource: &DockerRegistry) -> &str {
    Some(resource.spec.external_access.gateway.as_str()).filter(|name| !name.is_empty()).unwrap_or(DEFAULT_GATEWAY)
}

fn split(gateway: &str) -> Option<(&str, &str)> {
    gateway.split_once('/').filter(|(namespace, name)| is_dns_name(namespace) && is_dns_name(name))
}

impl Route {
    /// The route that the spec asks for, or why it cannot work.
    pub fn wanted(observation: &RegistryObservation) -> Result<Option<Self>, String> {
        let (resource, namespace) = (&observation.resource, observation.namespace());
        let (access, name) = (&resource.spec.external_access, requested_gateway(resource));
        if !access.enabled {
            return Ok(None);
        }
        if split(name).is_none() {
            return Err(format!("spec.externalAccess.gateway must be NAMESPACE/NAME, and is {name:?}"));
        }
        if name != DEFAULT_GATEWAY && access.host.is_empty() {
            return Err("spec.externalAccess.host must be set along with a gateway".into());
        }
        let gateway = match observation.gateways.get(name).unwrap_or(&Gateway::Missing) {
            Gateway::Found(gateway) => gateway,
            Gateway::Missing => return Err(format!("Gateway {name} not found; create it, or name another")),
            Gateway::Forbidden => return Err(format!("the operator may not list Gateway {name}; give it that right")),
            Gateway::NoIstio => {
                return Err("external access needs Istio, and the cluster has no Gateway kind; \
                            install Istio, or turn spec.externalAccess off"
                    .into());
            }
        };
        let host = match (access.host.as_str(), hosts(gateway).next()) {
            ("", None | Some((_, "*"))) => {
                return Err(format!("Gateway {name} names no domain; set spec.externalAccess.host"));
            }
            ("", Some((_, first))) => {
                let registry = resource.metadata.name.as_deref().unwrap_or_default();
                format!("registry-{registry}-{namespace}.{}", first.trim_start_matches("*."))
            }
            (host, _) => host.to_ascii_lowercase(),
        };
        let route = Self { gateway: name.into(), host };
        if !is_dns_name(&route.host) || route.host.split('.').any(|label| label.len() > 63) {
            Err(format!("{:?} is not a host name; set spec.externalAccess.host to one", route.host))
        } else if route.fits(gateway, namespace) {
            Ok(Some(route))
        } else {
            Err(format!(
                "no server of Gateway {name} takes HTTP routes for the host {} from namespace {namespace}",
                route.host
            ))
        }
    }

    pub fn advertised(access: &Access) -> Option<Self> {
        (access.enabled == "True").then(|| Self { gateway: access.gateway.clone(), host: access.push_address.clone() })
    }

    /// Whether a route that once worked still can.
    pub fn still_stands(&self, observation: &RegistryObservation) -> bool {
        match observation.gateways.get(&self.gateway) {
            Some(Gateway::Found(gateway)) => self.fits(gateway, observation.namespace()),
            // Losing sight of a Gateway is no reason to cut clients off.
            Some(Gateway::Forbidden) => true,
            _ => false,
        }
    }

    /// Istio silently ignores a VirtualService whose host or namespace no server admits.
    fn fits(&self, gateway: &Value, namespace: &str) -> bool {
        let admits = |(from, pattern): (&str, &str)| {
            let from = if from == "." { self.gateway.split('/').next().unwrap_or_default() } else { from };
            let pattern = pattern.to_ascii_lowercase();
            let matches = pattern.strip_prefix('*').map_or(self.host == pattern, |suffix| self.host.ends_with(suffix));
            matches && (from == "*" || from == namespace)
        };
        hosts(gateway).any(admits)
    }

    pub fn access(route: Option<&Self>) -> Access {
        let Some(Self { gateway, host }) = route else { return Access { enabled: flag(false), ..Access::default() } };
        Access {
            enabled: flag(true),
            secret_name: EXTERNAL_CREDENTIALS.name.into(),
            push_address: host.clone(),
            pull_address: host.clone(),
            gateway: gateway.clone(),
        }
    }
}

/// Each host of each server that takes HTTP routes, after the namespace whose routes it admits.
fn hosts(gateway: &Value) -> impl Iterator<Item = (&str, &str)> {
    let servers = items(&gateway["spec"]["servers"]).iter().filter(|server| routes_http(server));
    let hosts = servers.flat_map(|server| items(&server["hosts"])).map(text);
    hosts.map(|host| host.split_once('/').unwrap_or(("*", host)))
}

/// Istio binds HTTP routes only to servers that see the requests. PASSTHROUGH is the mode that it takes for none.
fn routes_http(server: &Value) -> bool {
    match text(&server["port"]["protocol"]).to_ascii_uppercase().as_str() {
        "HTTP" | "HTTP2" | "GRPC" | "GRPC-WEB" => server["tls"]["httpsRedirect"] != true,
        "HTTPS" => !matches!(text(&server["tls"]["mode"]), "" | "PASSTHROUGH" | "AUTO_PASSTHROUGH"),
        _ => false,
    }
}
