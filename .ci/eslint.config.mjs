import typescript from 'typescript-eslint'

export default typescript.config(
  {
    files: ['**/*.ts'],
    extends: typescript.configs.strictTypeChecked,
    languageOptions: { parserOptions: { project: 'tsconfig.json', tsconfigRootDir: import.meta.dirname } },
  },
  {
    files: ['**/*.js'],
    extends: typescript.configs.strict,
    rules: { eqeqeq: 'error', 'no-undef': 'error', 'no-unreachable': 'error', 'prefer-const': 'error' },
  },
)
