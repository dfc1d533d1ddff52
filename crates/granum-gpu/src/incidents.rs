//! Brings the device's log of incidents to the records of their steps.

use granum_base::Result;
use granum_engine as engine;
use granum_engine::{IncidentKind, StepRecord};

use crate::arrays::Array;
use crate::layout::Incident;
use crate::machine::Machine;
use crate::protocol::Tally;

impl Machine {
    /// Empties the log. `records` are of the steps from the number `first` on. The incidents of a
    /// step that has further passes to make wait for its record.
    pub fn read_incidents(&mut self, first: u32, records: &mut [StepRecord]) -> Result<()> {
        let count = self.status.get(Tally::Incidents).min(self.room.incidents());
        if count > 0 {
            let logged: Vec<Incident> = self.arrays.download(Array::Incident, 0..count.into())?;
            self.incidents.extend(logged);
            self.reset(Tally::Incidents);
        }
        self.incidents.retain(|incident| {
            let record = records.get_mut(incident.step.wrapping_sub(first) as usize);
            record
                .map(|record| record.incidents.push(incident.into()))
                .is_none()
        });
        Ok(())
    }
}

impl From<&Incident> for engine::Incident {
    fn from(incident: &Incident) -> Self {
        let kind = IncidentKind::ALL.get(incident.kind as usize);
        Self {
            kind: kind.copied().unwrap_or(IncidentKind::Unsettled),
            sphere: incident.id,
            position: incident.anchor.as_dvec3() + incident.offset.as_dvec3(),
            walls: incident.walls,
            size: incident.size.into(),
        }
    }
}
