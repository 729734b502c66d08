import { defineConfig } from 'vitest/config';
import base from '../../vitest.config.js';

// The stories of this folder on real Mesos. `npm test` runs the same files on the fake master.
export default defineConfig({
  ...base,
  test: {
    ...base.test,
    projects: undefined,
    include: ['test/live/*.test.ts'],
    provide: { mesosBin: process.env.MESOS_BIN ?? '' },
    reporters: ['verbose'],
    testTimeout: 180_000,
    // A starved agent misses its pings, and is marked unreachable in a story that did not ask for it.
    maxWorkers: 1,
  },
});
