//! What a pod template shows of its application. Drivers recognise theirs by it.

use std::path::Path;

use serde_json::{Value, json};

/// A pod's spec.
#[derive(Clone, Copy)]
pub(crate) struct Template<'a>(pub &'a Value);

#[derive(Clone, Copy)]
pub(crate) struct Container<'a> {
    pod: &'a Value,
    own: &'a Value,
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

impl<'a> Template<'a> {
    pub fn containers(self) -> impl Iterator<Item = Container<'a>> {
        items(&self.0["containers"]).map(move |own| Container { pod: self.0, own })
    }

    /// The first container, if it runs one of these programs. A later one would be a sidecar, such as a cache.
    pub fn running(self, programs: &[&str]) -> Option<Container<'a>> {
        let main = self.containers().next()?;
        programs.iter().any(|program| [main.name(), main.image()].contains(program)).then_some(main)
    }
}

impl<'a> Container<'a> {
    pub fn name(self) -> &'a str {
        text(&self.own["name"])
    }

    /// Without its registry, path and version.
    pub fn image(self) -> &'a str {
        let last = text(&self.own["image"]).rsplit('/').next().unwrap_or_default();
        last.split([':', '@']).next().unwrap_or_default()
    }

    fn variable(self, name: &str) -> Option<&'a Value> {
        items(&self.own["env"]).filter(|variable| variable["name"] == name).last()
    }

    /// The value of a variable that the template spells out.
    pub fn env(self, name: &str) -> Option<&'a str> {
        self.variable(name)?["value"].as_str()
    }

    /// The value of an option on its command line, in a script there, or in a variable that holds more options.
    pub fn option(self, name: &str) -> Option<&'a str> {
        let variables = items(&self.own["env"]).map(|variable| &variable["value"]);
        let texts = items(&self.own["command"]).chain(items(&self.own["args"])).chain(variables);
        let mut words = texts.flat_map(|it| text(it).split([' ', '\n', '=', '"', '\''])).filter(|it| !it.is_empty());
        words.find(|word| *word == name).and_then(|_| words.next())
    }

    /// The first port that it declares.
    pub fn port(self) -> Option<u16> {
        self.own["ports"][0]["containerPort"].as_u64()?.try_into().ok()
    }

    /// The `credentials` for the first of these variables that comes from a Secret, itself or by way of `NAME_FILE`.
    pub fn credentials(self, variables: &[&str], username: Option<&str>) -> Option<Value> {
        let source = |name: &&str| {
            let from = self.variable(name).map(|it| &it["valueFrom"]["secretKeyRef"]).filter(|it| it.is_object());
            let from = from.map(|from| (text(&from["name"]), text(&from["key"])));
            from.or_else(|| self.secret_at(self.env(&format!("{name}_FILE"))?))
        };
        let (secret, key) = variables.iter().find_map(source)?;
        Some(json!({"secretName": secret, "key": key, "username": username}))
    }

    /// The `tls` for the Secret that this file comes from.
    pub fn tls(self, file: Option<&'a str>) -> Option<Value> {
        Some(json!({"secretName": self.secret_at(file?)?.0}))
    }

    /// The Secret and the key that are mounted as this file.
    fn secret_at(self, file: &'a str) -> Option<(&'a str, &'a str)> {
        let below = |mount: &'a Value| Some((mount, Path::new(file).strip_prefix(text(&mount["mountPath"])).ok()?));
        let (mount, rest) =
            items(&self.own["volumeMounts"]).filter_map(below).min_by_key(|it| it.1.as_os_str().len())?;
        let path = mount["subPath"].as_str().or(rest.to_str())?;
        let volume = items(&self.pod["volumes"]).find(|volume| volume["name"] == mount["name"])?;
        let projected = items(&volume["projected"]["sources"]).map(|source| &source["secret"]);
        let key_in = |source: &'a Value| {
            let secret = source["secretName"].as_str().or(source["name"].as_str())?;
            let item = items(&source["items"]).find(|item| item["path"] == path);
            Some((secret, if source["items"].is_null() { path } else { text(&item?["key"]) }))
        };
        [&volume["secret"]].into_iter().chain(projected).find_map(key_in)
    }
}

/// The port of the first URL in a list.
pub(crate) fn port_of(urls: &str) -> Option<u16> {
    urls.split(',').next()?.trim_end_matches('/').rsplit(':').next()?.parse().ok()
}
