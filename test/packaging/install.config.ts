import { defineConfig } from 'vitest/config';

// Apart from `npm test`, because it takes minutes and needs the npm registry.
export default defineConfig({
  test: {
    include: ['test/packaging/install.check.ts'],
    reporters: ['verbose'],
    testTimeout: 900_000,
    hookTimeout: 900_000,
    maxConcurrency: 3,
  },
});
