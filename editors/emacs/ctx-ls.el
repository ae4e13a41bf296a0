;;; ctx-ls.el --- Why code is there, beside your main language server  -*- lexical-binding: t; -*-

;; Version: 0.1.0
;; Package-Requires: ((emacs "28.1"))
;; Keywords: tools, languages
;; SPDX-License-Identifier: MIT

;;; Commentary:

;; With lsp-mode, loading this file is enough: ctx-ls starts as an add-on.
;;
;; Eglot gives a buffer one server, so it needs the multiplexer `rass'
;; (rassumfrassum, on PyPI) between it and the servers:
;;
;;   (add-to-list 'eglot-server-programs
;;                `((python-mode python-ts-mode)
;;                  . ,(ctx-ls-beside '("pyright-langserver" "--stdio"))))

;;; Code:

(require 'seq)
(require 'url-util)

(declare-function eglot-current-server "eglot")
(declare-function eglot--signal-textDocument/didChange "eglot")
(declare-function jsonrpc-async-request "jsonrpc")
(declare-function lsp-register-client "ext:lsp-mode")
(declare-function lsp-stdio-connection "ext:lsp-mode")
(declare-function lsp-request-async "ext:lsp-mode")
(declare-function lsp-workspaces "ext:lsp-mode")
(declare-function lsp--buffer-uri "ext:lsp-mode")
(declare-function lsp--workspace-client "ext:lsp-mode")
(declare-function lsp--client-server-id "ext:lsp-mode")
(declare-function make-lsp-client "ext:lsp-mode")
(defvar lsp--cur-workspace)

(defgroup ctx-ls nil
  "Why code is there, beside your main language server."
  :group 'tools)

(defcustom ctx-ls-program "ctx-ls"
  "The language server."
  :type 'string)

(defcustom ctx-ls-settings nil
  "The server's settings under lsp-mode, as in (:hide_sources [\"ruff\"]).
Under Eglot, they are the section :ctx of `eglot-workspace-configuration'."
  :type 'plist)

(defconst ctx-ls--preset
  (expand-file-name "rass_preset.py" (file-name-directory (or load-file-name buffer-file-name))))

;;;###autoload
(defun ctx-ls-beside (&rest servers)
  "Return an Eglot contact that runs ctx-ls beside SERVERS.
Each is a list of a program and its arguments, the main server first."
  (append (list "rass" "--log-level" "warn" ctx-ls--preset)
          (mapcan (lambda (server) (cons "--" (copy-sequence server))) servers)
          (list "--" ctx-ls-program)))

(defun ctx-ls--main-hover-first (arguments)
  "Reorder ARGUMENTS of `lsp--render-on-hover-content'.
Given several hovers, lsp-mode shows them in the order of their arrival,
and shows none in the echo area."
  (pcase-let* ((`(,contents ,render-all) arguments)
               (ours (and (listp contents) (not (keywordp (car contents)))
                          (seq-find #'ctx-ls--own-hover-p contents)))
               (others (and ours (remq ours contents))))
    (cond ((not others) arguments)
          (render-all (list (append others (list ours)) render-all))
          (t (list (if (cdr others) others (car others)) render-all)))))

(defun ctx-ls--own-hover-p (content)
  "Return non-nil if CONTENT opens with a label, as those of ctx-ls do."
  (let ((text (cond ((hash-table-p content) (gethash "value" content))
                    ((listp content) (plist-get content :value)))))
    (and (stringp text) (string-match-p "\\`\\(\\*\\*Why: \\|\\*[^*\n]+:\\* \\)" text))))

(defun ctx-ls--for-all-servers (report &rest arguments)
  "Call REPORT with ARGUMENTS for all of this buffer's servers.
Otherwise lsp-mode gives Flymake only the diagnostics of the last to speak."
  (let ((lsp--cur-workspace nil))
    (apply report arguments)))

(with-eval-after-load 'lsp-mode
  (advice-add 'lsp-diagnostics--flymake-update-diagnostics :around #'ctx-ls--for-all-servers)
  (advice-add 'lsp--render-on-hover-content :filter-args #'ctx-ls--main-hover-first)
  (lsp-register-client
   (make-lsp-client
    :server-id 'ctx-ls
    :add-on? t
    :priority -10
    :new-connection (lsp-stdio-connection (lambda () (list ctx-ls-program)))
    :initialization-options (lambda () (and ctx-ls-settings (list :ctx ctx-ls-settings)))
    :activation-fn (lambda (file _mode)
                     (or (locate-dominating-file file ".git")
                         (locate-dominating-file file ".context"))))))

(defun ctx-ls--execute (command &rest arguments)
  "Have the server run COMMAND with ARGUMENTS, in which `uri' is this file."
  (let ((server (and (featurep 'eglot) (eglot-current-server)))
        (workspace (and (featurep 'lsp-mode)
                        (seq-find (lambda (each) (eq (lsp--client-server-id (lsp--workspace-client each)) 'ctx-ls))
                                  (lsp-workspaces))))
        (params (lambda (uri)
                  (list :command command
                        :arguments (vconcat (mapcar (lambda (each) (if (eq each 'uri) uri each)) arguments))))))
    (cond (server
           (let ((to-uri (if (fboundp 'eglot-path-to-uri) 'eglot-path-to-uri 'eglot--path-to-uri)))
             (eglot--signal-textDocument/didChange)
             (jsonrpc-async-request server :workspace/executeCommand
                                    (funcall params (funcall to-uri buffer-file-name)))))
          (workspace
           (let ((lsp--cur-workspace workspace))
             (lsp-request-async "workspace/executeCommand" (funcall params (lsp--buffer-uri)) #'ignore)))
          (t (user-error "No ctx-ls server runs in this buffer; start `eglot' or `lsp' first")))))

(defun ctx-ls--lines ()
  "Return the region's first and last line, or the point's, counted from 0."
  (mapcar (lambda (position) (1- (line-number-at-pos position t)))
          (if (use-region-p)
              (list (region-beginning) (max (region-beginning) (1- (region-end))))
            (list (point) (point)))))

;;;###autoload
(defun ctx-ls-why ()
  "Open the story of this line, or the region."
  (interactive)
  (apply #'ctx-ls--execute "ctx.why" 'uri (ctx-ls--lines)))

;;;###autoload
(defun ctx-ls-record-why (text)
  "Record TEXT as the reason for this line, or the region."
  (interactive "sWhy is this here? ")
  (apply #'ctx-ls--execute "ctx.recordWhy" 'uri (append (ctx-ls--lines) (list text))))

;;;###autoload
(defun ctx-ls-ask (question)
  "Open the answers that the project's history has to QUESTION."
  (interactive "sAsk the history: ")
  (ctx-ls--execute "ctx.ask" 'uri question))

;;;###autoload
(defun ctx-ls-init ()
  "Import your agents' conversations.  It states the terms, and asks."
  (interactive)
  (ctx-ls--execute "ctx.init" 'uri))

(defvar-local ctx-ls--code nil
  "In a page, the buffer from which the first page was opened.")

(defun ctx-ls-follow ()
  "Open the code, prompt, commit or decision that this line of a page names."
  (interactive)
  (unless (buffer-live-p ctx-ls--code)
    (user-error "The buffer that this page was opened from is gone"))
  (let ((page (concat "file://" (unless (string-prefix-p "/" buffer-file-name) "/")
                      (url-hexify-string buffer-file-name url-path-allowed-chars)))
        (line (1- (line-number-at-pos nil t)))
        (column (- (point) (line-beginning-position))))
    (with-current-buffer ctx-ls--code
      (ctx-ls--execute "ctx.follow" page line column))))

(define-minor-mode ctx-ls-page-mode
  "Read a page of ctx-ls, in which \\[ctx-ls-follow] follows a reference."
  :keymap `((,(kbd "RET") . ctx-ls-follow) (,(kbd "M-.") . ctx-ls-follow) ("q" . quit-window))
  (setq buffer-read-only ctx-ls-page-mode)
  (visual-line-mode (if ctx-ls-page-mode 1 -1)))

(defun ctx-ls--on-find-file ()
  "Turn on `ctx-ls-page-mode' in a page."
  (when (string-match-p "/pages/why-[0-9a-f]\\{8\\}\\.md\\'" buffer-file-name)
    (let ((source (window-buffer)))
      (setq ctx-ls--code (or (buffer-local-value 'ctx-ls--code source) source)))
    (ctx-ls-page-mode)))

(add-hook 'find-file-hook #'ctx-ls--on-find-file)

;;;###autoload
(defun ctx-ls-set-mode (mode)
  "Switch the server to MODE, until it ends."
  (interactive (list (completing-read "Mode: " '("flow" "balanced" "quality") nil t)))
  (ctx-ls--execute "ctx.setMode" mode))

(provide 'ctx-ls)
;;; ctx-ls.el ends here
