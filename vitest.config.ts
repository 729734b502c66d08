import { configDefaults, defineConfig } from 'vitest/config';

/** These keep nothing in modules, so one worker can run many files and load the code once. */
const SHARING = ['test/simulation/scenarios/*.test.ts', 'packages/{core,jobspec,planner}/test/**/*.test.ts'];

export default defineConfig({
  // Siblings resolve to their source, so that a unit test needs no build.
  ssr: { resolve: { conditions: ['@paceline/source', 'node'] } },
  test: {
    projects: [
      {
        extends: true,
        test: {
          name: 'isolated',
          include: ['{packages,apps,examples}/*/test/**/*.test.ts', 'bench/test/**/*.test.ts', 'test/**/*.test.ts'],
          exclude: [...configDefaults.exclude, ...SHARING],
        },
      },
      { extends: true, test: { name: 'sharing', include: SHARING, isolate: false } },
    ],
    server: { deps: { external: [/\/generated\/mesos\.js$/] } },
    reporters: process.env.CI === 'true' ? ['default', './scripts/skipped-reporter.js'] : ['default'],
    testTimeout: 60_000,
    hookTimeout: 60_000,
    expect: { poll: { timeout: 20_000, interval: 20 } },
    // Most tests wait on other processes, so the default of one worker on two cores would leave both idle.
    maxWorkers: 3,
  },
});
