export * from './ports.js';
export * from './reports.js';
