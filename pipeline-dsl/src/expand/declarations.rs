//! The program's declarations, as an outline holds them.

use pipeline_outline::{self as outline, AdaptorDecl, LevelDecl, PassDecl};

use crate::program::{Adaptor, Level, Param, Pass};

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
        Self { name, levels, params: params(&pass.params), required: pass.required }
    }
}

impl From<&Adaptor> for AdaptorDecl {
    fn from(adaptor: &Adaptor) -> Self {
        let (name, level) = (adaptor.decl.name.clone(), adaptor.level.unwrap_or_default());
        Self { name, level, parent: adaptor.parent, params: params(&adaptor.params) }
    }
}
