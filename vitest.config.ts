import { defineConfig } from 'vitest/config';

export default defineConfig({
  // Siblings resolve to their source, so that a unit test needs no build.
  ssr: { resolve: { conditions: ['@paceline/source', 'node'] } },
  test: {
    include: ['{packages,apps,examples}/*/test/**/*.test.ts', 'bench/test/**/*.test.ts', 'test/**/*.test.ts'],
    server: { deps: { external: [/\/generated\/mesos\.js$/] } },
    reporters: process.env.CI === 'true' ? ['default', './scripts/skipped-reporter.js'] : ['default'],
    testTimeout: 60_000,
    hookTimeout: 60_000,
    expect: { poll: { timeout: 20_000, interval: 20 } },
    // Most tests wait on other processes, so the default of one worker on two cores would leave both idle.
    maxWorkers: 3,
  },
});
