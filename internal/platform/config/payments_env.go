package config

import (
	"errors"
	"strconv"
)

// paymentVariables is what the environment can say of payment channels.
type paymentVariables struct {
	apple   appStoreVariables
	google  GooglePlay
	paygate Paygate
	sandbox string
}

type appStoreVariables struct {
	bundleID, appID, rootFiles, connectURL string
	key                                    ConnectKey
}

func (e Env) applyToPayments(p *Payments, v paymentVariables) error {
	if v.apple != (appStoreVariables{}) {
		p.AppStore = &AppStore{BundleID: v.apple.bundleID, RootFiles: list(v.apple.rootFiles), ConnectURL: v.apple.connectURL}
	}
	if v.apple.key != (ConnectKey{}) {
		p.AppStore.ConnectKeys = []ConnectKey{v.apple.key}
	}
	if v.google != (GooglePlay{}) {
		p.GooglePlay = &v.google
	}
	if v.paygate != (Paygate{}) {
		p.Paygate = &v.paygate
	}
	return errors.Join(
		e.parse("APP_STORE_APP_ID", "a whole number", func(text string) (err error) {
			p.AppStore.AppID, err = strconv.ParseInt(text, 10, 64)
			return err
		}),
		e.parse("PAYGATE_SANDBOX", "true or false", func(text string) (err error) {
			v.paygate.Sandbox, err = strconv.ParseBool(text)
			return err
		}),
	)
}

func (p Payments) secrets() (secrets []*string) {
	if p.AppStore != nil {
		for i := range p.AppStore.ConnectKeys {
			secrets = append(secrets, &p.AppStore.ConnectKeys[i].Key)
		}
	}
	if p.GooglePlay != nil {
		secrets = append(secrets, &p.GooglePlay.Credentials)
	}
	if p.Paygate != nil {
		secrets = append(secrets, &p.Paygate.Key)
	}
	return secrets
}
