import fc from 'fast-check';
import { expect, it } from 'vitest';
import { fateAfter, nextStatus } from '../src/tasks/statuses.js';
import { Transitions } from '../src/tasks/transitions.js';
import { setUp } from './fixture.js';

const REPORTS = ['TASK_STARTING', 'TASK_RUNNING', 'TASK_UNREACHABLE', 'TASK_FINISHED'].flatMap((state) =>
  [undefined, false].map((healthy) => ({ state, healthy, needsAck: true })),
);

it('gives what working out each update afresh gives', () => {
  const step = fc.record({ task: fc.nat(3), report: fc.constantFrom(...REPORTS), nowMs: fc.nat(1) });
  const property = fc.property(fc.array(step, { minLength: 30, maxLength: 60 }), (steps) => {
    const [plain, limited] = [setUp({ job: { kind: 'batch' } }), setUp({ job: { kind: 'batch', timeLimit: '1h' } })];
    const tasks = [plain, plain, plain, limited].map((it, instance) => it.addTask({ instance, status: {} }));
    for (const task of tasks) task.status = tasks[0].status;
    const transitions = new Transitions();
    for (const { task: changed, report, nowMs } of steps) {
      const results = tasks.map((task) => transitions.of(task, report, report.state, nowMs));
      const fate = fateAfter(report, report.state);
      expect(results.map((result) => [result.fate, result.status])).toEqual(
        tasks.map((task) => [fate, nextStatus(task, report, report.state, fate, nowMs)]),
      );
      Object.assign(tasks[changed], results[changed].status && { fate, status: results[changed].status });
    }
  });
  fc.assert(property, { seed: 1, numRuns: 30 });
});
