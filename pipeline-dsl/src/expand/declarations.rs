//! The program's declarations, as an outline holds them.

use pipeline_outline::{self as outline, AdaptorDecl, LevelDecl, PassDecl, PredicateDecl};

use crate::program::{Adaptor, Level, Param, Pass, Predicate};

fn params(params: &[Param]) -> Vec<outline::Param> {
    params
        .iter()
        .map(|param| outline::Param { name: param.decl.name.clone(), ty: param.ty.clone() })
        .collect()
}

impl From<&Level> for LevelDecl {
    fn from(level: &Level) -> Self {
        Self { name: level.decl.name.clone(), parents: level.parents.clone(), params: params(&level.params) }
    }
}

impl From<&Pass> for PassDecl {
    fn from(pass: &Pass) -> Self {
        let (name, levels) = (pass.decl.name.clone(), pass.levels.clone());
        Self {
            name,
            qualifier: pass.decl.qualifier.clone(),
            levels,
            params: params(&pass.params),
            required: pass.required,
        }
    }
}

impl From<&Adaptor> for AdaptorDecl {
    fn from(adaptor: &Adaptor) -> Self {
        let (name, level) = (adaptor.decl.name.clone(), adaptor.level.unwrap_or_default());
        let (qualifier, &Adaptor { parent, runs, required, .. }) = (adaptor.decl.qualifier.clone(), adaptor);
        Self { name, qualifier, level, parent, params: params(&adaptor.params), runs, required }
    }
}

impl From<&Predicate> for PredicateDecl {
    fn from(Predicate { decl, levels, params: declared, .. }: &Predicate) -> Self {
        let (name, qualifier) = (decl.name.clone(), decl.qualifier.clone());
        Self { name, qualifier, levels: levels.clone(), params: params(declared) }
    }
}
