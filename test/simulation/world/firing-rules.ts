// The referee's rule for schedules: each firing has one child, which is stored in the same commit.
import type { Write } from '@paceline/planner';

/** Returns a judge, which must see every commit that lands. It returns what is wrong with one. */
export function watchFirings() {
  /** By the template's id: its last time, and the id of each child that it has ever had, by name. */
  const templates = new Map<number, { lastAtMs: number; children: Map<string, number> }>();
  const templateOf = (id: number) =>
    templates.get(id) ?? templates.set(id, { lastAtMs: 0, children: new Map() }).get(id)!;

  return (writes: readonly Write[]) => {
    const jobs = writes.flatMap((write) => (write.type === 'job' ? [write.record] : []));
    for (const { id, name, parent } of jobs) {
      if (!parent) continue;
      const { children } = templateOf(parent.id);
      if (children.get(name) === id) continue;
      if (children.has(name)) return `${name} was fired twice`;
      if (!jobs.some((job) => job.id === parent.id)) return `${name} was stored without its template`;
      children.set(name, id);
    }
    for (const { id, name, schedule } of jobs) {
      if (!schedule) continue;
      const template = templateOf(id);
      if (schedule.lastAtMs < template.lastAtMs) return `The last time of ${name} went back`;
      template.lastAtMs = schedule.lastAtMs;
      const [{ fired }, { size }] = [schedule.totals, template.children];
      if (fired !== size) return `${name} has fired ${fired} times, and has had ${size} children`;
    }
    return undefined;
  };
}
