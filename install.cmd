@echo off
rem Runs install.ps1, which the default execution policy of Windows would block. The policy itself is not changed.
powershell.exe -NoProfile -ExecutionPolicy Bypass -File "%~dp0install.ps1" %*
exit /b %ERRORLEVEL%
