//! Which ray-tracing pipelines are worth compiling, on a driver with
//! [`shares_ray_tracing_shaders`](vkwarm_driver::Quirks::shares_ray_tracing_shaders).

use std::{
    collections::HashSet,
    sync::{Mutex, PoisonError},
};

use vkwarm_recipe::{Hash, Kind, Reference};

/// The shaders of the ray-tracing pipelines that this process has compiled.
#[derive(Default)]
pub struct RayTracingShaders(Mutex<HashSet<Hash>>);

impl RayTracingShaders {
    /// Says whether the pipeline with these `references` would get a result that loads in another
    /// process. If so, its shaders count as compiled from now on.
    pub fn claim(&self, references: &[Reference]) -> bool {
        let shaders = references.iter().filter(|it| it.kind == Kind::Shader).map(|it| it.hash);
        let is_link = references.iter().any(|it| it.kind.is_pipeline());
        let mut compiled = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let is_whole = !is_link && shaders.clone().all(|shader| !compiled.contains(&shader));
        compiled.extend(shaders.filter(|_| is_whole));
        is_whole
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_first_pipeline_with_a_shader_is_compiled_and_no_link() {
        let shader = |number| Reference { kind: Kind::Shader, hash: Hash([number; 16]) };
        let library = Reference { kind: Kind::RayTracing, hash: Hash([9; 16]) };
        let shaders = RayTracingShaders::default();
        assert!(shaders.claim(&[shader(1), shader(1)]));
        assert!(!shaders.claim(&[shader(2), shader(1)]) && !shaders.claim(&[shader(2), library]));
        assert!(shaders.claim(&[shader(2)]));
    }
}
