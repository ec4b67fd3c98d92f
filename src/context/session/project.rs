//! The project that an open session is in.

use anyhow::Result;

use super::OpenSession;
use crate::context::Memories;
use crate::project::checkout::Checkout;
use crate::recall::index::Words;
use crate::store::Project;

impl<'a> OpenSession<'a> {
    /// Moves the session to the repository that it is now in. Outside git it stays where it started.
    pub fn follow_cwd(&mut self) -> Result<()> {
        if self.project.is_some() {
            return Ok(());
        }
        let checkout = Checkout::of(&self.context.cwd);
        if !checkout.is_git {
            return Ok(());
        }
        let project = self.context.store.project_of(&checkout, self.context.now)?;
        if project.key != self.state.project {
            self.errors.tolerate(project.register());
            (self.state.left_off, self.state.sighted) = Default::default();
        }
        (self.state.project, self.state.project_path) = (project.key.clone(), checkout.root);
        self.project = Some(project);
        Ok(())
    }

    /// Lists the session among its project's recent ones, which briefings and upkeep look at.
    pub fn join_project(&mut self) -> Result<()> {
        self.follow_cwd()?;
        let (id, now) = (self.state.id.clone(), self.context.now);
        match self.project()? {
            project if project.info.recent_sessions.contains(&id) => Ok(()),
            project => project.update(|info| info.note_session(&id, now)),
        }
    }

    pub fn project(&mut self) -> Result<&mut Project> {
        let project = match self.project.take() {
            Some(project) => project,
            None => self.context.store.project_of_session(&self.state, self.context.now)?,
        };
        Ok(self.project.insert(project))
    }

    pub fn memories(&mut self) -> Result<Memories<'a>> {
        Memories::open(self.context, self.project()?.clone(), self.state.project_path.clone())
    }

    /// Cheaper to open, and fit for all but searching.
    pub fn memories_by_id(&mut self) -> Result<Memories<'a>> {
        Memories::open_with(
            self.context,
            self.project()?.clone(),
            self.state.project_path.clone(),
            Words::Skipped,
        )
    }
}
