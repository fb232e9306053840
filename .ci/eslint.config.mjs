import typescript from 'typescript-eslint'

export default [
  ...typescript.configs.strictTypeChecked,
  { languageOptions: { parserOptions: { project: 'tsconfig.json', tsconfigRootDir: import.meta.dirname } } },
]
