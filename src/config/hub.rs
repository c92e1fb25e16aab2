//! Where sentence models come from, as Hugging Face's variables describe it.

use std::path::PathBuf;

/// A model hub. The default is Hugging Face, with no token and no cache.
#[derive(Clone, Default)]
#[non_exhaustive]
pub struct Hub {
    /// The address of another hub.
    pub endpoint: Option<String>,
    /// An access token, which goes only to the hub's own scheme, host and port.
    pub token: Option<String>,
    /// Whether files may come only from `cache`.
    pub is_offline: bool,
    /// The cache of Hugging Face's own tools. It is only read.
    pub cache: Option<PathBuf>,
}

impl Hub {
    /// Reads `HF_ENDPOINT`, `HF_TOKEN`, `HF_HUB_OFFLINE` and the variables that place the cache.
    pub fn from_variables(variable: &dyn Fn(&str) -> Option<String>) -> Self {
        let value = |name| Some(variable(name)?.trim().to_owned()).filter(|it| !it.is_empty());
        let home = || value("HOME").map(PathBuf::from);
        let path = |name| {
            let path = PathBuf::from(value(name)?);
            path.strip_prefix("~").map_or(Some(path.clone()), |rest| Some(home()?.join(rest)))
        };
        let caches = path("XDG_CACHE_HOME").or_else(|| Some(home()?.join(".cache")));
        let own = path("HF_HOME").or_else(|| Some(caches?.join("huggingface")));
        let cache = path("HF_HUB_CACHE").or_else(|| path("HUGGINGFACE_HUB_CACHE"));
        let offline = value("HF_HUB_OFFLINE").unwrap_or_default().to_lowercase();
        Self {
            endpoint: value("HF_ENDPOINT"),
            token: value("HF_TOKEN"),
            is_offline: ["1", "on", "true", "yes"].contains(&offline.as_str()),
            cache: cache.or_else(|| Some(own?.join("hub"))),
        }
    }
}

/// Takes a hub's address.
impl<T: AsRef<str> + ?Sized> From<&T> for Hub {
    fn from(endpoint: &T) -> Self {
        Self { endpoint: Some(endpoint.as_ref().to_owned()), ..Self::default() }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn hub(variables: &[(&str, &str)]) -> Hub {
        Hub::from_variables(&|wanted| {
            variables.iter().find(|(name, _)| *name == wanted).map(|(_, value)| (*value).to_owned())
        })
    }

    #[test]
    fn the_cache_is_where_hugging_face_puts_it() {
        let variables =
            [("HOME", "/h"), ("XDG_CACHE_HOME", "/x"), ("HF_HOME", "~/f"), ("HF_HUB_CACHE", "/c")];
        let places = ["/h/.cache/huggingface/hub", "/x/huggingface/hub", "/h/f/hub", "/c"];
        for (last, place) in places.into_iter().enumerate() {
            assert_eq!(hub(&variables[..=last]).cache, Some(place.into()));
        }
        assert_eq!(hub(&[("HF_HOME", "")]).cache, None);
    }

    #[test]
    fn offline_has_hugging_faces_spellings() {
        let is_offline = |value| hub(&[("HF_HUB_OFFLINE", value)]).is_offline;
        assert_eq!(["1", "True", "ON", "0", ""].map(is_offline), [true, true, true, false, false]);
    }
}
