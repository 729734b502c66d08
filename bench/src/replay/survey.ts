// The first reading of a trace. It finds any fault before a process is started.
import { Findings, type AgentEvent, type Trace } from '@paceline/trace';
import { sayProgress } from '../progress.js';
import { Script } from './script.js';

export interface Survey {
  readonly findings: Findings;
  /** Each agent as it was last described. A scheduler learns an agent's size bit by bit, and a master knows it. */
  readonly agents: ReadonlyMap<number, AgentEvent>;
  readonly scripts: ReadonlyMap<number, Script>;
  /** Up to the last that concerns a job. */
  readonly events: number;
  readonly tasks: number;
  readonly offers: number;
  readonly rescinds: number;
  /** From the first submission to the last thing that happened to a job. The idle time around it is skipped. */
  readonly firstMs: number;
  readonly lastMs: number;
}

export async function surveyTrace(trace: Trace): Promise<Survey> {
  const findings = new Findings();
  const agents = new Map<number, AgentEvent>();
  const scripts = new Map<number, Script>();
  const totals = { events: 0, tasks: 0, offers: 0, rescinds: 0, firstMs: 0, lastMs: 0 };
  let events = 0;
  for await (const event of trace.events(findings)) {
    events++;
    if ('job' in event) [totals.events, totals.lastMs] = [events, event.ms];
    if (event.type === 'agent') {
      agents.set(event.agent, event);
    } else if (event.type === 'offers' || event.type === 'rescinds') {
      totals[event.type] += event.agents.length;
    } else if (event.type === 'submit' && !scripts.has(event.job)) {
      if (scripts.size === 0) totals.firstMs = event.ms;
      scripts.set(event.job, new Script());
    } else if (event.type === 'launched') {
      totals.tasks += event.instances.length;
      sayProgress(`Reading the trace: ${totals.tasks} tasks so far`);
    } else if (event.type === 'ended') {
      if (event.outcome === 'dropped') totals.tasks -= event.instances.length;
      const script = scripts.get(event.job);
      event.instances.forEach((instance, at) => script?.add(instance, event.outcome, event.ranMs[at] ?? 0));
    }
  }
  return { findings, agents, scripts, ...totals };
}
