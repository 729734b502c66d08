import js from '@eslint/js';
import { defineConfig, globalIgnores } from 'eslint/config';
import globals from 'globals';
import tseslint from 'typescript-eslint';

/** Which siblings each package may import. Apps and the benchmark may import any. */
const mayImport = {
  mesos: [],
  acker: [],
  fleet: [],
  core: ['mesos/codec'],
  'fake-master': ['mesos/codec', 'mesos/errors'],
  trace: ['mesos/codec', 'mesos/errors'],
  taskbuilder: ['mesos/codec', 'core'],
  jobspec: ['taskbuilder'],
  planner: ['mesos/codec', 'core', 'taskbuilder', 'jobspec', 'fleet', 'text'],
  engine: ['mesos', 'mesos/codec', 'mesos/errors', 'core', 'taskbuilder', 'acker', 'planner'],
  store: ['jobspec', 'planner', 'engine'],
};

const importDirection = Object.entries(mayImport).map(([name, allowed]) => ({
  files: [`packages/${name}/src/**`],
  rules: {
    'no-restricted-imports': [
      'error',
      {
        patterns: [
          {
            regex: `^@paceline/(?!(${allowed.join('|')})$)`,
            message: `${name} may import only: ${allowed.join(', ') || 'no sibling'}.`,
          },
          { regex: '^\\.\\./.*/src/', message: 'Import a sibling by its name.' },
          { regex: '^(pino|prom-client|piscina|commander)$', message: 'That belongs to the apps.' },
        ],
      },
    ],
  },
}));

const takeTimeAsInput = 'Decisions take time and chance as inputs.';

export default defineConfig(
  globalIgnores(['**/dist/', '**/generated/', '.nx/']),
  js.configs.recommended,
  { languageOptions: { globals: globals.node } },
  {
    files: ['**/*.{ts,tsx}'],
    extends: [tseslint.configs.strictTypeChecked],
    languageOptions: {
      parserOptions: {
        project: ['./tsconfig.lint.json', './apps/console/tsconfig.json'],
        tsconfigRootDir: import.meta.dirname,
      },
    },
    rules: {
      '@typescript-eslint/explicit-function-return-type': ['error', { allowExpressions: true }],
      '@typescript-eslint/restrict-template-expressions': ['error', { allowNumber: true }],
      '@typescript-eslint/no-confusing-void-expression': ['error', { ignoreArrowShorthand: true }],
      '@typescript-eslint/no-unnecessary-condition': ['error', { allowConstantLoopConditions: true }],
      '@typescript-eslint/switch-exhaustiveness-check': ['error', { considerDefaultExhaustiveForUnions: true }],
      '@typescript-eslint/no-unused-vars': ['error', { argsIgnorePattern: '^_', ignoreRestSiblings: true }],
    },
  },
  importDirection,
  {
    files: ['packages/{core,planner}/src/**'],
    rules: {
      'no-restricted-globals': ['error', 'setTimeout', 'setInterval', 'performance', 'process', 'fetch'],
      'no-restricted-properties': [
        'error',
        { object: 'Date', property: 'now', message: takeTimeAsInput },
        { object: 'Math', property: 'random', message: takeTimeAsInput },
      ],
    },
  },
  {
    // Tests carry no annotations, so rules that need them are off. A forgotten await is still an error.
    files: ['**/test/**/*.ts'],
    extends: [tseslint.configs.disableTypeChecked],
    languageOptions: { parserOptions: { project: ['./tsconfig.lint.json'] } },
    rules: {
      '@typescript-eslint/no-floating-promises': 'error',
      '@typescript-eslint/explicit-function-return-type': 'off',
      '@typescript-eslint/no-non-null-assertion': 'off',
    },
  },
);
